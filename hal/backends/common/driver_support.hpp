#pragma once

#include <gimbal/hal/backend.hpp>

// What the back ends that stand on a driver all need.
namespace gimbal::hal::backend {

/// The PCI number of the maker whose GPUs have `Capabilities::few_registers`.
inline constexpr std::uint32_t intel_vendor = 0x8086;

/// A shared library, or none. It stays loaded for good: drivers leave threads and exit handlers behind.
class Library {
public:
  /// Converts to the function pointer that it initialises.
  struct Symbol {
    void* address;
    template <class Function> operator Function*() const { return reinterpret_cast<Function*>(address); }
  };

  Library() = default;
  static Library load(const char* name);
  /// None unless the program has loaded it already.
  static Library find(const char* name);
  explicit operator bool() const { return handle_ != nullptr; }
  /// Null if there is no library, or it lacks the symbol.
  Symbol operator[](const char* name) const;

private:
  explicit Library(void* handle) : handle_(handle) {}
  void* handle_ = nullptr;
};

/// The file descriptor of memory that is being imported. A driver takes it only on success; if none did, it is closed.
class Import {
public:
  explicit Import(const ExternalMemory& of) : memory(of) {}
  Import(const Import&) = delete;
  Import& operator=(const Import&) = delete;
  ~Import();
  int descriptor() const { return static_cast<int>(memory.handle); }
  void taken() { taken_ = true; }
  /// Two drivers for one chip need not understand each other's memory, nor notice that they do not.
  void require_driver(const std::array<std::uint8_t, 16>& uuid) const;

  const ExternalMemory memory;

private:
  bool taken_ = false;
};

/// An API's handle, be it a pointer or a number, as `Device::native_handle` gives it.
template <class Handle> std::uint64_t handle_bits(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>)
    return reinterpret_cast<std::uintptr_t>(handle);
  else
    return handle;
}

/// Looks up one of the hal's enumerators in a table that has their order.
template <class Enum, class T, std::size_t N> T translate(Enum value, const std::array<T, N>& table) {
  return table[static_cast<std::size_t>(value)];
}

}  // namespace gimbal::hal::backend
