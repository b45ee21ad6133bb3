#include <numbers>

#include "checks.hpp"

namespace gimbal::render {
namespace {

/// One square of an image, counted in squares from the top left.
struct CubeFace {
  const HdrImage* image = nullptr;
  std::uint32_t column = 0;
  std::uint32_t row = 0;
  bool upside_down = false;
};

struct Cube {
  std::array<CubeFace, 6> faces;
  std::uint32_t side = 0;
};

Cube cube_in_one(const HdrImage& image) {
  const auto has_shape = [&](std::uint64_t columns, std::uint64_t rows) {
    return image.width * rows == image.height * columns;
  };
  if (has_shape(4, 3) || has_shape(3, 4)) {
    const CubeFace back = has_shape(4, 3) ? CubeFace{&image, 3, 1} : CubeFace{&image, 1, 3, true};
    return {{{{&image, 2, 1}, {&image, 0, 1}, {&image, 1, 0}, {&image, 1, 2}, {&image, 1, 1}, back}},
            std::min(image.width, image.height) / 3};
  }

  detail::require(has_shape(6, 1) || has_shape(1, 6),
                  "an image of {} x {} is no cube map: its sides must be as 6 to 1, or as 4 to 3 for a cross",
                  image.width, image.height);
  Cube cube{.side = std::min(image.width, image.height)};
  for (std::uint32_t i = 0; i < 6; ++i) cube.faces[i] = has_shape(6, 1) ? CubeFace{&image, i} : CubeFace{&image, 0, i};
  return cube;
}

Cube cube_in(std::span<const HdrImage> images) {
  detail::require(images.size() == 1 || images.size() == 6, "a cube map is one image or six, not {}", images.size());
  for (const HdrImage& image : images) detail::check_image(image);
  if (images.size() == 1) return cube_in_one(images[0]);

  Cube cube{.side = images[0].width};
  for (std::size_t i = 0; i < 6; ++i) {
    detail::require(images[i].width == cube.side && images[i].height == cube.side,
                    "face {} of a cube map is {} x {}; all must be squares of one size", i, images[i].width,
                    images[i].height);
    cube.faces[i] = {&images[i]};
  }
  return cube;
}

/// Adds the blend of four pixels along a direction, whose z is towards the front.
void sample_cube(const Cube& cube, Vec3 d, std::span<float, 4> sum) {
  // For each face: across it, down it, and out of the cube.
  const std::array<Vec3, 6> seen{
      {{-d.z, -d.y, d.x}, {d.z, -d.y, -d.x}, {d.x, d.z, d.y}, {d.x, -d.z, -d.y}, {d.x, -d.y, d.z}, {-d.x, -d.y, -d.z}}};
  const auto* const best = std::ranges::max_element(seen.data(), seen.data() + seen.size(), {}, &Vec3::z);
  const CubeFace& face = cube.faces[best - seen.data()];
  const auto side = static_cast<float>(cube.side);
  const auto pixel = [&](float along) {
    return std::clamp((1 + (face.upside_down ? -along : along) / best->z) * side / 2 - 0.5F, 0.0F, side - 1);
  };
  const Vec2 at{pixel(best->x), pixel(best->y)};

  for (unsigned corner = 0; corner < 4; ++corner) {
    const float x = std::floor(at.x) + static_cast<float>(corner & 1);
    const float y = std::floor(at.y) + static_cast<float>(corner >> 1);
    const float weight = (1 - std::abs(x - at.x)) * (1 - std::abs(y - at.y));
    if (weight <= 0) continue;
    const std::size_t index = (std::size_t{face.row} * cube.side + static_cast<std::size_t>(y)) * face.image->width +
                              std::size_t{face.column} * cube.side + static_cast<std::size_t>(x);
    for (std::size_t channel = 0; channel < 4; ++channel)
      sum[channel] += weight * face.image->pixels[4 * index + channel];
  }
}

}  // namespace

HdrImage panorama_from_cube(std::span<const HdrImage> images) {
  constexpr float pi = std::numbers::pi_v<float>;
  const Cube cube = cube_in(images);
  const std::uint32_t height = std::clamp(2 * cube.side, 32U, 4096U);
  HdrImage panorama{2 * height, height, std::vector<float>(std::size_t{8} * height * height)};

  float* pixel = panorama.pixels.data();
  for (std::uint32_t y = 0; y < panorama.height; ++y)
    for (std::uint32_t x = 0; x < panorama.width; ++x, pixel += 4) {
      const float down = pi * (static_cast<float>(y) + 0.5F) / static_cast<float>(height);
      const float turn = pi * ((static_cast<float>(x) + 0.5F) / static_cast<float>(height) - 1);
      sample_cube(cube, {std::sin(down) * std::sin(turn), std::cos(down), std::sin(down) * std::cos(turn)},
                  std::span<float, 4>(pixel, 4));
    }
  return panorama;
}

}  // namespace gimbal::render
