#pragma once

#include <gimbal/hal/backend.hpp>

namespace gimbal::hal::detail {

/// The back ends of a static build. The build generates its definition, which is what draws them into a program.
std::vector<const backend::Module*> linked_modules();

/// The names of the linked back ends and of the module files that are installed, in alphabetical order.
std::vector<std::string> backend_names();

/// Loads the module on first use. Throws ErrorCode::unknown_backend, or ErrorCode::unavailable with the reason.
const backend::Module& backend_module(const std::string& name);

}  // namespace gimbal::hal::detail
