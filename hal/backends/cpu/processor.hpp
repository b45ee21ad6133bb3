#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace gimbal::hal::backend {

std::string processor_name();
bool has_avx2_and_fma();
/// The machine's memory, or less where a container limits it.
std::uint64_t usable_memory();
/// The part of that which could be had now without swapping.
std::uint64_t available_memory();

/// Keeps signals waiting on this thread until the end of the scope, except those that report a fault. Windows has none
/// that run on a thread's own stack.
class SignalsHeld {
public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();

private:
  std::array<std::uint64_t, 16> previous_{};  ///< Room for any system's set of signals.
};

}  // namespace gimbal::hal::backend
