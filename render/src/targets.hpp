#pragma once

#include "frame.hpp"

namespace gimbal::render::detail {

/// The textures of one view, and the passes that run over all of them. Each is made when first needed.
class Targets {
public:
  void prepare(std::uint32_t width, std::uint32_t height, bool multisample);

  TargetFormat scene_format() const { return {hal::Format::rgba16f, hal::Format::depth32f, samples_}; }
  /// Draws over the scene's linear colour and depth, which makes the copies of them stale.
  hal::PassDesc scene_pass(const Frame& frame, std::string_view label);
  /// The same for the last pass that does, which stores only what is read later: the colour, resolved, and maybe depth.
  hal::PassDesc last_scene_pass(const Frame& frame, std::string_view label, bool keep_depth);
  hal::Texture picture(const Frame& frame) { return get(frame, picture_, hal::Format::rgba8, "picture"); }
  hal::PassDesc picture_pass(const Frame& frame, std::string_view label) {
    return {.colors = {{{picture(frame)}}}, .label = label};
  }

  /// A copy of the scene's colour so far.
  hal::TextureBinding color_copy(Frame& frame);
  /// A copy of its depth so far, as distance along the view's axis.
  hal::TextureBinding depth_copy(Frame& frame);
  void apply_ambient_occlusion(Frame& frame);
  /// Tone-maps the scene into the picture.
  void develop(Frame& frame);

private:
  using Slot = hal::Owned<hal::Texture>;
  hal::Texture get(const Frame& frame, Slot& slot, hal::Format format, std::string_view label,
                   std::uint32_t samples = 1) const;

  std::uint32_t width_ = 0;
  std::uint32_t height_ = 0;
  std::uint32_t samples_ = 1;
  Slot color_, depth_, color_copy_, depth_copy_, occlusion_, jagged_, edges_, picture_;
  bool color_copied_ = false;
  bool depth_copied_ = false;
};

}  // namespace gimbal::render::detail
