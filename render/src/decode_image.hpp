#pragma once

#include <gimbal/render/image.hpp>

namespace gimbal::render::detail {

/// From the bytes of a file, which errors call `name`.
Image decode_image(std::span<const std::byte> file, const std::string& name);

}  // namespace gimbal::render::detail
