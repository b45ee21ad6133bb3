#pragma once

#include <fmt/format.h>
#include <gimbal/hal/hal.hpp>

#include <source_location>

// A case registers itself:
//
//   CONFORMANCE(buffers, start_as_zero) {
//     const auto buffer = t.own(t.device.create_buffer<int>({.count = 2}));
//     t.expect_equal(t.device.read(buffer), {0, 0});
//   }
//
// The first expectation that fails ends the case. So does an exception, and any validation message fails it.
namespace gimbal::conformance {

/// In porting order. Cases from `textures` on, `sharing` aside, are skipped on a device that does not render.
enum class Group { buffers, dispatch, commands, errors, kernels, limits, native, textures, graphics, sharing };

using Where = std::source_location;

class Context {
public:
  /// Shared by the cases of one run, and opened to render if it can.
  hal::Device device;

  /// Another device with the same validation: on the back end under test, unless `desc` names one.
  hal::Device open(hal::DeviceDesc desc = {}) const;

  template <class H> hal::Owned<H> own(H handle) const { return device.own(handle); }
  template <class T> hal::Owned<hal::Buffer<T>> buffer(std::uint64_t count, std::string_view label = {}) const {
    return own(device.create_buffer<T>({.count = count, .label = label}));
  }
  template <class T> hal::Owned<hal::Buffer<T>> buffer(const std::vector<T>& data, std::string_view label = {}) const {
    return own(device.create_buffer<T>({.data = data, .label = label}));
  }
  /// Records one dispatch and submits it.
  template <class... Parameters>
  void dispatch(const hal::Kernel<Parameters...>& kernel, std::uint64_t count,
                const std::type_identity_t<hal::Argument<Parameters>>&... arguments) const {
    hal::Commands commands = device.record();
    commands.dispatch(kernel, count, arguments...);
    device.submit(commands);
  }

  /// Adds to what is reported of the case if it passes.
  void note(std::string_view text) const { notes.append(notes.empty() ? "" : ", ").append(text); }
  [[noreturn]] void skip(const std::string& reason) const;
  [[noreturn]] void fail(const std::string& message, Where where = Where::current()) const;
  void expect(bool holds, std::string_view what, Where where = Where::current()) const;
  void expect_near(double actual, double expected, double tolerance, std::string_view what,
                   Where where = Where::current()) const;
  /// `action` must throw an Error with this code whose message contains `words`.
  void expect_error(ErrorCode code, std::string_view words, const std::function<void()>& action,
                    Where where = Where::current()) const;
  template <class T>
  void expect_equal(const std::vector<T>& actual, const std::type_identity_t<std::vector<T>>& expected,
                    std::string_view what = "element", Where where = Where::current()) const {
    if (actual.size() != expected.size())
      fail(fmt::format("{} count is {}, not {}", what, actual.size(), expected.size()), where);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (actual[i] == expected[i]) continue;
      if constexpr (std::is_arithmetic_v<T>)
        fail(fmt::format("{} {} is {}, not {}", what, i, actual[i], expected[i]), where);
      fail(fmt::format("{} {} differs", what, i), where);
    }
  }

  mutable std::string notes;
  std::string backend;
  std::function<void(std::string_view)> log;
};

struct Case {
  Case(Group group, std::string_view name, void (*body)(const Context&));
};

}  // namespace gimbal::conformance

#define CONFORMANCE(GROUP, NAME)                                                                         \
  static void GROUP##_##NAME(const gimbal::conformance::Context& t);                                     \
  static const gimbal::conformance::Case case_##GROUP##_##NAME{gimbal::conformance::Group::GROUP, #NAME, \
                                                               GROUP##_##NAME};                          \
  static void GROUP##_##NAME(const gimbal::conformance::Context& t)
