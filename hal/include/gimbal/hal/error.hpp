#pragma once

#include <stdexcept>
#include <string>

// Some C++ libraries tell types apart by address, so a back-end module must not keep a copy of Error's to itself.
#if defined(__GNUC__) && !defined(_WIN32)
#define GIMBAL_DETAIL_VISIBLE __attribute__((visibility("default")))
#else
#define GIMBAL_DETAIL_VISIBLE
#endif

namespace gimbal {

/// The kind of a failure, for a program to act on.
enum class ErrorCode {
  unknown_backend,  ///< No back end has that name.
  unavailable,      ///< The back end exists, but its driver or device does not.
  invalid_handle,   ///< Null, destroyed, or from another device.
  invalid_argument,
  out_of_range,
  limit_exceeded,
  unsupported,  ///< The device lacks a capability.
  compile_failed,
  out_of_memory,
  device_lost,  ///< The only error after which a device is unusable.
  bad_file,     ///< A file's contents are wrong.
  io,           ///< A file cannot be opened, read or written.
  not_finite,   ///< A computation produced NaN or infinity.
  driver,       ///< The platform failed in a way that has no code of its own.
};

/// The one exception type that Gimbal throws. Its message names the object, the cause and the remedy.
class GIMBAL_DETAIL_VISIBLE Error : public std::runtime_error {
public:
  /// The message is for people, and names the cause.
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  /// The kind of failure.
  ErrorCode code() const noexcept { return code_; }

private:
  ErrorCode code_;
};

}  // namespace gimbal
