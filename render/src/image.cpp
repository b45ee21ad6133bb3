#include <stb_image.h>
#include <stb_image_write.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>

#include <cstring>

#include "checks.hpp"
#include "decode_image.hpp"

namespace gimbal::render {

namespace {

constexpr std::uint64_t max_image_file_bytes = 1U << 30;
constexpr int max_image_side = 16384;

template <class Channel, class Decode>
BasicImage<Channel> decode_with(Decode decode, std::span<const std::byte> file, const std::string& name) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  const auto size = static_cast<int>(file.size());
  int width = 0, height = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, nullptr) != 0 && std::max(width, height) > max_image_side)
    fail(ErrorCode::limit_exceeded, "the image '{}' has {} x {} pixels; the limit is {} a side", name, width, height,
         max_image_side);

  const std::unique_ptr<Channel, void (*)(void*)> pixels(decode(bytes, size, &width, &height, nullptr, 4),
                                                         stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    fail(ErrorCode::bad_file, "cannot read the image '{}': {}", name, reason ? reason : "it is broken");
  }
  return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height),
          std::vector<Channel>(pixels.get(), pixels.get() + std::size_t{4} * width * height)};
}

}  // namespace

Image detail::decode_image(std::span<const std::byte> file, const std::string& name) {
  return decode_with<std::uint8_t>(stbi_load_from_memory, file, name);
}

Image load_image(const std::string& path) {
  return detail::decode_image(gimbal::detail::read_file(path, max_image_file_bytes), path);
}

HdrImage load_hdr_image(const std::string& path) {
  return decode_with<float>(stbi_loadf_from_memory, gimbal::detail::read_file(path, max_image_file_bytes), path);
}

void save_png(const std::string& path, const Image& image) {
  detail::check_image(image);
  std::vector<std::byte> file;
  const auto append = [](void* context, void* data, int size) {
    auto& out = *static_cast<std::vector<std::byte>*>(context);
    out.insert(out.end(), static_cast<std::byte*>(data), static_cast<std::byte*>(data) + size);
  };
  if (stbi_write_png_to_func(append, &file, static_cast<int>(image.width), static_cast<int>(image.height), 4,
                             image.pixels.data(), 0) == 0)
    fail(ErrorCode::out_of_memory, "there is not enough memory to encode '{}'", path);
  gimbal::detail::write_file(path, file);
}

Image read_image(const hal::Device& device, hal::Texture texture) {
  const hal::TextureDesc desc = device.describe(texture);
  detail::require(desc.format == hal::Format::rgba8 || desc.format == hal::Format::rgba8_srgb,
                  "read_image takes an rgba8 or rgba8_srgb texture; use Device::read_pixels for other formats");
  const std::vector<std::byte> bytes = device.read_pixels(texture);
  Image image{desc.width, desc.height, std::vector<std::uint8_t>(bytes.size())};
  std::memcpy(image.pixels.data(), bytes.data(), bytes.size());
  return image;
}

}  // namespace gimbal::render
