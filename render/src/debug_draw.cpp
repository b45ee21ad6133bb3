#include <gimbal/render/debug_draw.hpp>

#include "color.hpp"
#include "geometry.hpp"

namespace gimbal::render {

void DebugDraw::point(Vec3 at, Color color, float size) { line(at, at, color, size); }

void DebugDraw::line(Vec3 from, Vec3 to, Color color, float width) {
  strokes_.push_back({from, width, to, detail::pack_srgb(color)});
}

void DebugDraw::triangle(Vec3 a, Vec3 b, Vec3 c, Color color) {
  const std::uint32_t packed = detail::pack_srgb(color);
  corners_.insert(corners_.end(), {{a, packed}, {b, packed}, {c, packed}});
}

void DebugDraw::box(const Bounds& bounds, Color color, const Pose& pose) {
  if (bounds.empty()) return;
  const std::uint32_t packed = detail::pack_srgb(color);
  for (unsigned corner = 0; corner < 8; ++corner)
    for (const unsigned axis : {1U, 2U, 4U})
      if ((corner & axis) == 0)
        strokes_.push_back(
            {pose * detail::corner_of(bounds, corner), 1.5F, pose * detail::corner_of(bounds, corner | axis), packed});
}

void DebugDraw::text(Vec3 at, std::string_view words, Color color, float height) {
  label(at, false, words, color, height);
}

void DebugDraw::screen_text(Vec2 at, std::string_view words, Color color, float height) {
  label({at.x, at.y, 0}, true, words, color, height);
}

void DebugDraw::label(Vec3 at, bool on_screen, std::string_view words, Color color, float height) {
  labels_.push_back({at, on_screen, letters_.size(), color, height});
  // The font has only printable ASCII. Any other character of UTF-8 becomes one question mark.
  for (const char letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    if (code == '\n' || (code >= ' ' && code <= '~'))
      letters_ += letter;
    else if (code == '\t')
      letters_ += ' ';
    else if (code >= 0xc0)
      letters_ += '?';
  }
  letters_ += '\0';
}

void DebugDraw::clear() {
  strokes_.clear();
  corners_.clear();
  labels_.clear();
  letters_.clear();
}

}  // namespace gimbal::render
