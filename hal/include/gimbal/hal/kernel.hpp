#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>
#include <gimbal/hal/handles.hpp>
#include <gimbal/hal/vectors.hpp>

#include <concepts>
#include <initializer_list>

namespace gimbal::hal {

namespace detail {

template <class T, Access A> struct ViewParameter {};

/// One argument with its type erased: a view, or a plain value that may be read again at each submit.
struct RawArgument {
  ByteView view;
  const void* value = nullptr;
  std::shared_ptr<const void> live;  ///< Holds `value` if it is to be read again.
};

}  // namespace detail

/// The view parameters of a kernel's signature.
template <class T> using In = detail::ViewParameter<T, detail::Access::read>;
/// A view that a kernel only writes.
template <class T> using Out = detail::ViewParameter<T, detail::Access::write>;
/// A view that a kernel reads and writes.
template <class T> using InOut = detail::ViewParameter<T, detail::Access::read_write>;

/// What a plain parameter accepts: anything that becomes a T without narrowing, or a Value<T>.
template <class T> class Argument {
public:
  /// Takes whatever converts without narrowing.
  template <class U>
    requires std::convertible_to<const U&, T> && requires(const U& from) { T{from}; }
  Argument(const U& value) : value_(value) {}
  Argument(const Value<T>& value) : live_(value.cell_) {}

private:
  friend class Commands;
  detail::RawArgument raw() const { return {{}, live_ ? live_.get() : &value_, live_}; }
  T value_{};
  std::shared_ptr<const T> live_;
};

/// What a view parameter accepts: anything that becomes a View<T>.
template <class T, detail::Access A> class Argument<detail::ViewParameter<T, A>> {
public:
  /// Takes a buffer or a view of the same element type.
  template <std::convertible_to<View<T>> U> Argument(const U& view) : view_(view) {}

private:
  friend class Commands;
  detail::RawArgument raw() const { return {view_.bytes, nullptr, {}}; }
  View<T> view_;
};

/// A kernel with its signature. `gimbal_add_kernels` generates one for each kernel in a file.
template <class... Parameters> struct Kernel {
  const detail::KernelSource* source = nullptr;
};

/// A kernel that uses `item.x`, `group.y` or the like, and so is dispatched by a Size3.
template <class... Parameters> struct Kernel3 {
  const detail::KernelSource* source = nullptr;
};

/// Items, or groups, along each axis. Their product is limited as a plain count is.
struct Size3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

/// Source in a device's own language, and how to start it.
struct NativeKernelDesc {
  std::string_view language;  ///< Must be the device's `DeviceInfo::native_language`.
  std::string_view source;
  std::string_view entry = "main";
  std::uint32_t lanes = 256;  ///< The group size that the source expects.
};

namespace detail {

struct NativeParameter {
  Access access;
  std::uint32_t size;
  std::uint32_t alignment;
};

template <class T> inline constexpr NativeParameter native_parameter{Access::plain, sizeof(T), alignof(T)};
template <class T, Access A>
inline constexpr NativeParameter native_parameter<ViewParameter<T, A>>{A, sizeof(T), alignof(T)};

std::shared_ptr<const KernelSource> native_source(const NativeKernelDesc& desc,
                                                  std::initializer_list<NativeParameter> parameters);

}  // namespace detail

/// The escape hatch: source in one back end's own language. It is dispatched by groups, and checks its own bounds.
template <class... Parameters> class NativeKernel : public Kernel<Parameters...> {
public:
  /// It is compiled when a device first dispatches it.
  explicit NativeKernel(const NativeKernelDesc& desc)
      : storage_(detail::native_source(desc, {detail::native_parameter<Parameters>...})) {
    this->source = storage_.get();
  }

private:
  std::shared_ptr<const detail::KernelSource> storage_;
};

}  // namespace gimbal::hal
