#pragma once

#include <gimbal/hal/device.hpp>

#include <string>
#include <vector>

namespace gimbal::render {

/// RGBA pixels on the host, top row first.
template <class Channel> struct BasicImage {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<Channel> pixels;
};

/// A picture with a byte for each channel.
using Image = BasicImage<std::uint8_t>;
/// In linear light.
using HdrImage = BasicImage<float>;

/// PNG, JPEG, TGA, BMP, GIF or PSD, of at most 16,384 pixels a side.
Image load_image(const std::string& path);
/// Radiance HDR, or any of the above.
HdrImage load_hdr_image(const std::string& path);
/// A cube map as a panorama for `Sky::image`. It takes six square faces in the order right, left, top, bottom, front
/// and back (often named +x, -x, +y, -y, +z, -z), or one image that holds them in a row, a column or a cross. The front
/// comes to lie along -z.
HdrImage panorama_from_cube(std::span<const HdrImage> images);
/// The file is replaced only once the new one is whole.
void save_png(const std::string& path, const Image& image);
/// Waits for an rgba8 or rgba8_srgb texture and copies it to the host.
Image read_image(const hal::Device& device, hal::Texture texture);

}  // namespace gimbal::render
