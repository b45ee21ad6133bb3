#pragma once

#include <cstdint>
#include <string>

namespace gimbal::hal::backend {

std::string processor_name();
bool has_avx2_and_fma();
/// The machine's memory, or less where a container limits it.
std::uint64_t usable_memory();
/// The part of that which could be had now without swapping.
std::uint64_t available_memory();

}  // namespace gimbal::hal::backend
