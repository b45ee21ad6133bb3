#pragma once

#include <gimbal/render/scene.hpp>

namespace gimbal::render {

/// Steps from quick to fine.
enum class Quality : std::uint8_t { light, medium, high };

/// May change between frames.
struct Settings {
  std::uint32_t shadow_cascades = 4;  ///< 0 to 4.
  std::uint32_t shadow_size = 2048;
  bool soft_shadows = true;  ///< False filters them with fewer samples.
  bool multisample = true;   ///< Four samples a pixel. False smooths the edges of the finished picture instead.
  bool ambient_occlusion = true;
  bool tone_mapping = true;  ///< False clips linear light to sRGB.
  bool wireframe = false;    ///< Draws the edges of the triangles in place of their faces.
};

/// The settings of one of those steps.
Settings preset(Quality quality);
/// Light on a software driver, medium on an integrated GPU, else high.
Quality default_quality(const hal::DeviceInfo& device);

/// What one pass of a frame cost.
struct PassTime {
  std::string name;
  double cpu_seconds = 0;
  double gpu_seconds = 0;  ///< From a few frames ago, so that nothing waits. 0 on a device without timers.
};

/// What one frame drew, and what it cost.
struct Stats {
  std::uint32_t draw_calls = 0;  ///< The renderer's own, in all passes.
  std::uint64_t visible_instances = 0;
  std::uint64_t triangles = 0;  ///< In all passes.
  double cpu_seconds = 0;       ///< To cull and record the frame: the sum over `passes`.
  double submit_seconds = 0;    ///< Spent in the driver after that. A software driver does its drawing here.
  double gpu_seconds = 0;
  std::vector<PassTime> passes;
};

/// Draws scenes on one device. It copies what a scene holds to the device when first needed.
class Renderer {
public:
  /// The device must have been opened to render.
  explicit Renderer(const hal::Device& device);
  Renderer(Renderer&&) noexcept;
  Renderer& operator=(Renderer&&) noexcept;
  ~Renderer();

  /// Submits a frame and returns its rgba8 texture of sRGB bytes, to draw over, present or read. Each `view`, from 0
  /// to 15, has a texture of its own, which stays the same until its size changes.
  hal::Texture render(const Scene& scene, const Camera& camera, std::uint32_t width, std::uint32_t height,
                      std::uint32_t view = 0);
  /// Of the view's last frame.
  const Stats& stats(std::uint32_t view = 0) const;
  /// The device that it draws with.
  const hal::Device& device() const;

  Settings settings;  ///< At first, the preset of the device's default quality.

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::render
