#include "overlay_pass.hpp"

#include <stb_easy_font.h>

#include "debug.frag.hpp"
#include "debug_triangle.vert.hpp"
#include "sprite.frag.hpp"
#include "sprite.vert.hpp"
#include "stroke.vert.hpp"

namespace gimbal::render::detail {

bool OverlayPass::has_work(const Scene& scene) {
  const DebugDraw& debug = scene.debug;
  return !(debug.strokes_.empty() && debug.corners_.empty() && debug.labels_.empty() && scene.overlay.empty());
}

bool OverlayPass::reads_depth(const Scene& scene) {
  return !scene.debug.strokes_.empty() || !scene.debug.corners_.empty();
}

void OverlayPass::draw(Frame& frame, DeviceScene& copies, Targets& targets) {
  const bool shapes = reads_depth(frame.scene);
  const hal::TextureBinding depth = shapes ? targets.depth_copy(frame) : hal::TextureBinding{};
  frame.commands.begin_pass(targets.picture_pass(frame, "overlay"));
  if (shapes) draw_shapes(frame, depth);
  draw_sprites(frame, copies, targets.picture(frame));
  frame.commands.end_pass();
}

void OverlayPass::draw_shapes(Frame& frame, const hal::TextureBinding& depth) {
  using Format = hal::VertexFormat;
  const DebugDraw& debug = frame.scene.debug;
  const float4 hiding{debug.hidden_opacity, debug.surface_margin};
  hal::Draw draw = frame.lit;
  draw.uniforms[1] = hiding;
  draw.textures[scene_depth_slot] = depth;
  hal::PipelineDesc desc{.fragment = &shaders::debug_frag, .blend = hal::Blend::alpha};
  if (!debug.corners_.empty()) {
    corners_.write(frame.device, debug.corners_);
    desc.vertex = &shaders::debug_triangle_vert;
    desc.buffers[0] = {sizeof(DebugDraw::Corner)};
    desc.attributes = {{{Format::float3}, {Format::unorm8x4, offsetof(DebugDraw::Corner, color)}}};
    draw.pipeline = frame.pipelines.get(desc, {});
    draw.vertices[0] = corners_.from(0);
    draw.count = static_cast<std::uint32_t>(debug.corners_.size());
    frame.draw(draw);
  }

  if (!debug.strokes_.empty()) {
    strokes_.write(frame.device, debug.strokes_);
    desc.vertex = &shaders::stroke_vert;
    desc.primitive = hal::Primitive::triangle_strip;
    desc.buffers[0] = {sizeof(DebugDraw::Stroke), true};
    desc.attributes = {{{Format::float4},
                        {Format::float3, offsetof(DebugDraw::Stroke, to)},
                        {Format::unorm8x4, offsetof(DebugDraw::Stroke, color)}}};
    draw.pipeline = frame.pipelines.get(desc, {});
    draw.vertices[0] = strokes_.from(0);
    draw.count = 4;
    draw.instances = static_cast<std::uint32_t>(debug.strokes_.size());
    frame.draw(draw);
  }
}

/// The font's letters are a few bars each, which become plain sprites, over a dark copy that keeps them legible.
void OverlayPass::add_label(const FrameUniforms& uniforms, const DebugDraw::Label& label, const char* letters) {
  constexpr float line_height = 12;
  constexpr std::size_t most_corners_a_letter = 64;
  char* text = const_cast<char*>(letters);  // The font only reads it.
  const float scale = std::max(std::round(label.height / line_height), 1.0F);
  Vec2 origin{label.at.x, label.at.y};
  if (!label.on_screen) {
    if (!(-(uniforms.view * label.at).z > uniforms.near_plane)) return;
    const Vec3 clip = uniforms.view_projection * label.at;
    origin = {((1 + clip.x) * uniforms.size.x - static_cast<float>(stb_easy_font_width(text)) * scale) / 2,
              ((1 - clip.y) * uniforms.size.y - static_cast<float>(stb_easy_font_height(text) - 4) * scale) / 2};
  }

  glyph_corners_.resize(std::string_view(text).size() * most_corners_a_letter);
  const auto room = static_cast<int>(std::min<std::size_t>(glyph_corners_.size() * sizeof(float4), 1U << 30));
  const auto bars = static_cast<std::size_t>(stb_easy_font_print(0, 0, text, nullptr, glyph_corners_.data(), room));
  for (const auto& [shift, color] : {std::pair{1.0F, Color{0, 0, 0, 0.7F * label.color.a}}, {0.0F, label.color}}) {
    for (std::size_t bar = 0; bar < bars; ++bar) {
      const float4 low = glyph_corners_[4 * bar], high = glyph_corners_[4 * bar + 2];
      sprites_.push_back({{std::round(origin.x) + low.x * scale + shift, std::round(origin.y) + low.y * scale + shift},
                          {(high.x - low.x) * scale, (high.y - low.y) * scale},
                          {},
                          color});
    }
  }
}

void OverlayPass::draw_sprites(Frame& frame, DeviceScene& copies, hal::Texture picture) {
  const DebugDraw& debug = frame.scene.debug;
  sprites_ = frame.scene.overlay;
  for (const DebugDraw::Label& label : debug.labels_)
    add_label(frame.uniforms, label, &debug.letters_[label.first_letter]);
  if (sprites_.empty()) return;
  sprite_buffer_.write(frame.device, sprites_);

  constexpr hal::VertexFormat four = hal::VertexFormat::float4;
  const hal::Pipeline pipeline = frame.pipelines.get({.vertex = &shaders::sprite_vert,
                                                      .fragment = &shaders::sprite_frag,
                                                      .buffers = {{{sizeof(Sprite), true}}},
                                                      .attributes = {{{four, offsetof(Sprite, position)},
                                                                      {four, offsetof(Sprite, uv_min)},
                                                                      {four, offsetof(Sprite, color)}}},
                                                      .primitive = hal::Primitive::triangle_strip,
                                                      .blend = hal::Blend::alpha},
                                                     {});
  for (std::uint32_t first = 0, end = 0; first < sprites_.size(); first = end) {
    while (end < sprites_.size() && sprites_[end].texture == sprites_[first].texture) ++end;
    const BoundTexture texture = copies.texture(frame, sprites_[first].texture);
    if (texture.binding.texture == picture) continue;  // An inset of a view does not appear in that view.
    // Whatever the sampler has not decoded is shown as the bytes it holds.
    const hal::Format format = frame.device.describe(texture.binding.texture).format;
    const float4 encoded{format == hal::Format::rgba8 ? 1.0F : 0.0F};
    frame.draw({.pipeline = pipeline,
                .vertices = {sprite_buffer_.from(first)},
                .uniforms = {frame.uniforms, encoded},
                .textures = {texture.binding},
                .count = 4,
                .instances = end - first});
  }
}

}  // namespace gimbal::render::detail
