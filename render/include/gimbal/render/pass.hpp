#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/render/camera.hpp>

#include <functional>
#include <string>

namespace gimbal::render {

class Renderer;
class Scene;

namespace detail {
class PipelineCache;
}

/// Where in a frame a pass of your own comes.
enum class When : std::uint8_t {
  before,             ///< Into targets of your own. There are no shadows, colour or depth yet.
  after_opaque,       ///< Into the scene's linear colour and depth, over the opaque surfaces and the sky.
  after_transparent,  ///< The same, just before tone mapping.
  after,              ///< Into the finished sRGB picture, with no depth target.
};

/// What a pass of your own is given. Its shaders include <gimbal/render/pass.glsl>.
struct PassContext {
  Renderer& renderer;  ///< A pass that comes `before` may render other views with it.
  const Scene& scene;
  const hal::Device& device;
  hal::Commands& commands;  ///< With no pass open, so that you can dispatch, or draw into your own targets first.
  const Camera& camera;
  std::uint32_t width;
  std::uint32_t height;
  std::uint32_t view;    ///< As given to `Renderer::render`.
  hal::PassDesc target;  ///< Begin this to draw over the frame so far. Empty for `When::before`.
  /// Start each draw as a copy of this. It binds the camera, sun, shadows and sky, and copies of the scene's colour and
  /// depth so far. Uniform blocks 1 to 3 and textures 0 to 6 are yours.
  hal::Draw draw;

  /// A pipeline for `target`, with its formats filled in and the default depth test reversed. With no vertex shader,
  /// three vertices cover the picture and pass `vec2 uv` at location 0, and depth is left alone unless you state
  /// another test. The renderer keeps the pipeline, so ask each frame.
  hal::Pipeline pipeline(hal::PipelineDesc desc) const;
  /// The same for targets of your own, whose formats and depth test you state.
  hal::Pipeline offscreen_pipeline(const hal::PipelineDesc& desc) const;

  detail::PipelineCache& cache;
};

/// Drawing of your own, which the renderer records in every frame.
struct Pass {
  std::string name;  ///< Shown with its times in `Stats`.
  When when = When::after_opaque;
  std::function<void(PassContext&)> record;
};

}  // namespace gimbal::render
