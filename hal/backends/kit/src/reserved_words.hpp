#pragma once

#include <string_view>

namespace gimbal::kit {

/// The name of a language that kernels are compiled as and that reserves `word`, or nothing.
std::string_view language_reserving(std::string_view word);

}  // namespace gimbal::kit
