#pragma once

#include <gimbal/hal/math.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace gimbal::render {

namespace detail {
class OverlayPass;
struct DebugData;
}  // namespace detail

/// Unlit shapes in their exact colours, drawn until `clear`. Sizes are in pixels.
class DebugDraw {
public:
  /// A dot, `size` pixels across.
  void point(Vec3 at, Color color = {}, float size = 6);
  /// `width` is in pixels.
  void line(Vec3 from, Vec3 to, Color color = {}, float width = 1.5F);
  /// A filled one.
  void triangle(Vec3 a, Vec3 b, Vec3 c, Color color = {});
  /// The twelve edges.
  void box(const Bounds& bounds, Color color = {}, const Pose& pose = {});
  /// ASCII, centred on a point of the world, and never hidden. The height is rounded to a multiple of 12.
  void text(Vec3 at, std::string_view words, Color color = {}, float height = 24);
  /// From a pixel, counted from the top left.
  void screen_text(Vec2 at, std::string_view words, Color color = {}, float height = 24);
  /// Keeps the memory.
  void clear();

  float hidden_opacity = 0.35F;  ///< How much shows of what is behind a surface.
  float surface_margin = 0.02F;  ///< What is no farther behind one than this share of its distance counts as on it.

private:
  friend class detail::OverlayPass;
  friend struct detail::DebugData;
  struct Stroke {
    Vec3 from;
    float width;
    Vec3 to;
    std::uint32_t color;
  };
  struct Corner {
    Vec3 position;
    std::uint32_t color;
  };
  struct Label {
    Vec3 at;
    bool on_screen;
    std::size_t first_letter;
    Color color;
    float height;
  };
  void label(Vec3 at, bool on_screen, std::string_view words, Color color, float height);

  std::vector<Stroke> strokes_;
  std::vector<Corner> corners_;
  std::vector<Label> labels_;
  std::string letters_;
};

}  // namespace gimbal::render
