#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <string>

// The parts of a device's program that no language spells in its own way.
namespace gimbal::hal::backend {

/// The text of preludes/NAME.h.
std::string_view prelude(std::string_view name);

/// The macros that the preludes test.
std::string settings_text(const detail::KernelSource& source, std::uint32_t lanes, bool subgroups);
/// A function for each collective that the kernel calls.
std::string collectives_text(const detail::KernelSource& source);
/// Declarations that start with `qualifier`.
std::string shared_text(const detail::KernelSource& source, std::string_view qualifier);
/// The end of the entry: its indices, its bounds check and the body. It needs `k_count` and `k_first_group`.
std::string body_text(const detail::KernelSource& source, std::string_view group);
/// A type of the parameter table as neutral text spells it.
std::string neutral_type(std::string_view type);

}  // namespace gimbal::hal::backend
