#pragma once

#include <cstdint>

namespace gimbal::sandbox::detail {

class Shell;

void print_demos(bool json);
/// JSON goes to standard output, and the same for people to standard error.
void print_result(Shell& shell, std::uint64_t frames, bool json);

}  // namespace gimbal::sandbox::detail
