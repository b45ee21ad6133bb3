#pragma once

#include <gimbal/hal/vectors.hpp>

#include <vector>

namespace gimbal::particles::detail {

/// The triangles of each of the 256 cases of marching cubes, as surface.kernel reads them.
std::vector<uint2> cube_cases();

}  // namespace gimbal::particles::detail
