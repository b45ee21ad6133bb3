#pragma once

#include <cstdint>

// For Gimbal's own sources. No public header includes it.
namespace gimbal {

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step; }
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return divide_up(value, step) * step; }

}  // namespace gimbal
