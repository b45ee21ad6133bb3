#pragma once

#include <fmt/format.h>
#include <gimbal/render/image.hpp>
#include <gimbal/render/light.hpp>
#include <gimbal/render/mesh.hpp>
#include <gimbal/support/fail.hpp>

namespace gimbal::render::detail {

/// Throws Error(invalid_argument) unless `holds`.
template <class... Arguments>
void require(bool holds, fmt::format_string<const Arguments&...> message, const Arguments&... arguments) {
  if (!holds) fail(ErrorCode::invalid_argument, message, arguments...);
}

template <class Channel> void check_image(const BasicImage<Channel>& image) {
  require(image.width > 0 && image.height > 0 && image.pixels.size() == std::size_t{4} * image.width * image.height,
          "an image of {} x {} pixels has {} values; it needs at least one pixel, and four values for each",
          image.width, image.height, image.pixels.size());
}

void check_indices(std::span<const std::uint32_t> indices, std::size_t vertex_count);
void check_mesh(const Mesh& mesh);
void check_light(const Light& light);

}  // namespace gimbal::render::detail
