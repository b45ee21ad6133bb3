#include "graphics_canvas.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "paint.frag.hpp"
#include "screen.vert.hpp"
#include "shape.vert.hpp"

namespace gimbal::conformance {
namespace {

using hal::Format;

struct PixelLayout {
  PixelLayout(const hal::TextureDesc& desc, std::uint32_t level)
      : width(std::max<int>(desc.width >> level, 1)), height(std::max<int>(desc.height >> level, 1)) {
    const Format format = desc.format;
    if (format == Format::r8 || format == Format::r16f || format == Format::r32f || format == Format::depth32f)
      channels = 1;
    if (format == Format::rg8 || format == Format::rg16f) channels = 2;
    channel_bytes = hal::pixel_bytes(format) / channels;
  }
  int width;
  int height;
  std::size_t channels = 4;
  std::size_t channel_bytes = 0;
};

// A half's exponent is a float's less 112. These two are exact for the finite numbers that a half holds.
void store_channel(float value, std::size_t size, std::byte* to) {
  const auto scaled = std::bit_cast<std::uint32_t>(std::ldexp(value, -112));
  const auto half = static_cast<std::uint16_t>((scaled >> 16 & 0x8000) | (scaled >> 13 & 0x7fff));
  if (size == 1) *to = static_cast<std::byte>(std::lround(value * 255));
  if (size == 2) std::memcpy(to, &half, size);
  if (size == 4) std::memcpy(to, &value, size);
}

float load_channel(const std::byte* from, std::size_t size) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, from, size);
  if (size == 1) return static_cast<float>(bits) / 255;
  if (size == 2) return std::ldexp(std::bit_cast<float>((bits & 0x8000) << 16 | (bits & 0x7fff) << 13), 112);
  return std::bit_cast<float>(bits);
}

std::array<float, 4> channels_of(float4 value) { return {value.x, value.y, value.z, value.w}; }

}  // namespace

std::vector<ShapeVertex> rectangle(float left, float top, float right, float bottom, float4 color, float depth) {
  const auto at = [&](float x, float y) { return ShapeVertex{{x, y, depth, 1}, color}; };
  return {at(left, top), at(left, bottom), at(right, top), at(right, top), at(left, bottom), at(right, bottom)};
}

double srgb_to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

void write_picture(const Context& t, hal::Image image, const Picture& picture) {
  const PixelLayout layout(t.device.describe(image.texture), image.level);
  std::vector<std::byte> bytes(layout.channels * layout.channel_bytes * layout.width * layout.height);
  std::byte* next = bytes.data();
  for (int pixel = 0; pixel < layout.width * layout.height; ++pixel) {
    const auto value = channels_of(picture(pixel % layout.width, pixel / layout.width));
    for (std::size_t c = 0; c < layout.channels; ++c, next += layout.channel_bytes)
      store_channel(value[c], layout.channel_bytes, next);
  }
  t.device.write_pixels(image, bytes);
}

void expect_picture(const Context& t, hal::Image image, const Picture& picture, double tolerance, Where where) {
  const hal::TextureDesc desc = t.device.describe(image.texture);
  const PixelLayout layout(desc, image.level);
  const std::vector<std::byte> bytes = t.device.read_pixels(image);
  const std::byte* next = bytes.data();
  for (int pixel = 0; pixel < layout.width * layout.height; ++pixel) {
    const int x = pixel % layout.width;
    const int y = pixel / layout.width;
    const auto wanted = channels_of(picture(x, y));
    for (std::size_t c = 0; c < layout.channels; ++c, next += layout.channel_bytes) {
      const float actual = load_channel(next, layout.channel_bytes);
      // Interpolating even a constant may round.
      if (std::abs(actual - wanted[c]) <= tolerance + 1e-6 * std::abs(wanted[c])) continue;
      t.fail(fmt::format("channel {} of pixel ({}, {}) is {}, not {} (format {}, level {}, layer {})", c, x, y, actual,
                         wanted[c], static_cast<int>(desc.format), image.level, image.layer),
             where);
    }
  }
}

Canvas::Canvas(const Context& t, const hal::TextureDesc& desc, bool with_depth) : t_(t) {
  color = texture(desc);
  if (with_depth)
    depth = texture({.width = desc.width, .height = desc.height, .format = Format::depth32f, .samples = desc.samples});
}

hal::Texture Canvas::texture(const hal::TextureDesc& desc) { return keep(t_.device.create_texture(desc)); }
hal::Sampler Canvas::sampler(const hal::SamplerDesc& desc) { return keep(t_.device.create_sampler(desc)); }

hal::Pipeline Canvas::pipeline(hal::PipelineDesc desc) {
  const hal::TextureDesc target = t_.device.describe(color);
  if (desc.fragment == nullptr) desc.fragment = &shaders::paint_frag;
  if (desc.colors[0] != Format::none) desc.colors[0] = target.format;
  desc.samples = target.samples;
  desc.depth = depth ? Format::depth32f : Format::none;
  return keep(t_.device.create_pipeline(desc));
}

hal::Draw Canvas::shape(const std::vector<ShapeVertex>& vertices, hal::PipelineDesc desc) {
  desc.vertex = &shaders::shape_vert;
  desc.buffers[0].stride = sizeof(ShapeVertex);
  desc.attributes[0] = {hal::VertexFormat::float4, 0};
  desc.attributes[1] = {hal::VertexFormat::float4, sizeof(float4)};
  return {.pipeline = pipeline(desc),
          .vertices = {keep(t_.device.create_buffer<ShapeVertex>({.data = vertices, .label = "shape"}))},
          .count = static_cast<std::uint32_t>(vertices.size())};
}

hal::Draw Canvas::screen(const Ramp& ramp, const hal::Shader* fragment, hal::TextureBinding sampled) {
  hal::Draw draw{
      .pipeline = pipeline({.vertex = &shaders::screen_vert, .fragment = fragment}), .uniforms = {ramp}, .count = 3};
  draw.textures.fill(sampled);
  return draw;
}

hal::PassDesc Canvas::pass() const {
  return {
      .colors = {{{.image = color, .clear = std::array<float, 4>{}}}}, .depth = {depth, 1.0F}, .label = "canvas %s"};
}

void Canvas::paint(const hal::PassDesc& pass, std::initializer_list<hal::Draw> draws) const {
  hal::Commands commands = t_.device.record();
  commands.begin_pass(pass);
  for (const hal::Draw& draw : draws) commands.draw(draw);
  commands.end_pass();
  t_.device.submit(commands);
}

}  // namespace gimbal::conformance
