#include "targets.hpp"

#include "apply_occlusion.frag.hpp"
#include "copy.frag.hpp"
#include "occlusion.frag.hpp"
#include "smooth_edges.frag.hpp"
#include "tone_map.frag.hpp"
#include "tone_map_edges.frag.hpp"
#include "view_depth.frag.hpp"
#include "view_depth_multisampled.frag.hpp"

namespace gimbal::render::detail {

namespace {

hal::Draw reading(Frame& frame, hal::Texture source, hal::Filter filter = hal::Filter::nearest) {
  return {.uniforms = {frame.uniforms}, .textures = {{{source, frame.pipelines.clamped(filter)}}}};
}

}  // namespace

void Targets::prepare(std::uint32_t width, std::uint32_t height, bool multisample) {
  if (width != width_ || height != height_) *this = {};
  width_ = width;
  height_ = height;
  const std::uint32_t samples = multisample ? 4 : 1;
  if (std::exchange(samples_, samples) == samples) return;
  color_ = {};
  depth_ = {};
}

hal::Texture Targets::get(const Frame& frame, Slot& slot, hal::Format format, std::string_view label,
                          std::uint32_t samples) const {
  if (!slot)
    slot = frame.device.own(frame.device.create_texture(
        {.width = width_, .height = height_, .format = format, .samples = samples, .label = label}));
  return slot;
}

hal::PassDesc Targets::scene_pass(const Frame& frame, std::string_view label) {
  color_copied_ = depth_copied_ = false;
  return {.colors = {{{get(frame, color_, hal::Format::rgba16f, "scene colour", samples_)}}},
          .depth = {get(frame, depth_, hal::Format::depth32f, "scene depth", samples_)},
          .label = label};
}

hal::PassDesc Targets::last_scene_pass(const Frame& frame, std::string_view label, bool keep_depth) {
  hal::PassDesc pass = scene_pass(frame, label);
  pass.depth.store = keep_depth;
  if (samples_ == 1) return pass;

  pass.colors[0].resolve = get(frame, color_copy_, hal::Format::rgba16f, "scene colour copy");
  pass.colors[0].store = false;
  color_copied_ = true;
  return pass;
}

hal::TextureBinding Targets::color_copy(Frame& frame) {
  const hal::Texture copy = get(frame, color_copy_, hal::Format::rgba16f, "scene colour copy");
  if (!color_copied_ && samples_ > 1) {
    frame.commands.begin_pass({.colors = {{{.image = color_, .resolve = copy}}}, .label = "resolve"});
    frame.commands.end_pass();
  } else if (!color_copied_) {
    frame.fill(copy, reading(frame, color_), shaders::copy_frag);
  }
  color_copied_ = true;
  return {copy, frame.pipelines.clamped(hal::Filter::linear)};
}

hal::TextureBinding Targets::depth_copy(Frame& frame) {
  const hal::Texture copy = get(frame, depth_copy_, hal::Format::r32f, "scene depth copy");
  if (!std::exchange(depth_copied_, true))
    frame.fill(copy, reading(frame, depth_),
               samples_ > 1 ? shaders::view_depth_multisampled_frag : shaders::view_depth_frag);
  return {copy, frame.pipelines.clamped(hal::Filter::nearest)};
}

void Targets::apply_ambient_occlusion(Frame& frame) {
  hal::Draw draw = frame.lit;
  draw.textures[scene_color_slot] = color_copy(frame);
  draw.textures[scene_depth_slot] = depth_copy(frame);
  frame.fill(get(frame, occlusion_, hal::Format::r8, "occlusion"), draw, shaders::occlusion_frag);
  draw.textures[0] = {occlusion_, frame.pipelines.clamped(hal::Filter::nearest)};
  draw.pipeline = frame.pipelines.get({.fragment = &shaders::apply_occlusion_frag, .blend = hal::Blend::alpha},
                                      {hal::Format::rgba16f, hal::Format::none, samples_});
  draw.count = 3;
  frame.commands.begin_pass({.colors = {{{color_}}}, .label = "apply occlusion"});
  frame.draw(draw);
  frame.commands.end_pass();
  color_copied_ = false;
}

void Targets::develop(Frame& frame) {
  const float4 strength{frame.settings.tone_mapping ? 1.0F : 0.0F};
  hal::Draw draw = reading(frame, samples_ > 1 ? color_copy(frame).texture : color_.get());
  draw.uniforms[1] = strength;
  if (samples_ > 1) return frame.fill(picture(frame), draw, shaders::tone_map_frag);

  // Only a depth test makes a software driver skip pixels, so the first pass leaves the edges in a depth target.
  using enum hal::Format;
  const hal::Texture jagged = get(frame, jagged_, rgba8, "jagged picture");
  const hal::Texture edges = get(frame, edges_, depth32f, "edges");
  draw.pipeline = frame.pipelines.get({.fragment = &shaders::tone_map_edges_frag,
                                       .colors = {rgba8, rgba8},
                                       .depth = depth32f,
                                       .depth_test = hal::Compare::always});
  draw.count = 3;
  frame.commands.begin_pass({.colors = {{{.image = picture(frame), .load = false}, {.image = jagged, .load = false}}},
                             .depth = {.image = edges, .load = false},
                             .label = "tone map"});
  frame.draw(draw);
  frame.commands.end_pass();

  draw.textures[0] = {jagged, frame.pipelines.clamped(hal::Filter::linear)};
  draw.pipeline = frame.pipelines.get({.fragment = &shaders::smooth_edges_frag,
                                       .depth = depth32f,
                                       .depth_test = hal::Compare::greater_equal,
                                       .depth_write = false});
  frame.commands.begin_pass(
      {.colors = {{{picture(frame)}}}, .depth = {.image = edges, .store = false}, .label = "smooth edges"});
  frame.draw(draw);
  frame.commands.end_pass();
}

}  // namespace gimbal::render::detail
