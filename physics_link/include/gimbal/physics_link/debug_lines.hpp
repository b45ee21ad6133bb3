#pragma once

#include <gimbal/hal/math.hpp>

#include <functional>
#include <string>
#include <vector>

namespace gimbal::link {

/// What `Link::debug_lines` can show. Each is also one of the link's layers.
enum class DebugKind : std::uint8_t { contacts, joints, bounds, centers_of_mass };

/// Lines, points and words that explain the world, with the figures that all links draw alike. All are in world space.
struct DebugLines {
  /// A segment.
  struct Line {
    Vec3 from;
    Vec3 to;
  };
  /// Words that are centred on a point. They are drawn in ASCII.
  struct Label {
    Vec3 at;
    std::string text;
  };
  /// A frame's x, y and z, drawn in red, green and blue.
  struct Axes {
    Pose pose;
    float size = 1;
  };

  /// The twelve edges of a box.
  void box(const Bounds& bounds);
  /// The same for a box that is given in the space of `pose`.
  void box(const Bounds& bounds, const Pose& pose);
  /// Three short lines that cross at a point.
  void mark(const Pose& at, float size = 0.1F);
  /// A line with a head at `to`.
  void arrow(Vec3 from, Vec3 to);
  /// A point of contact, and its normal.
  void contact(Vec3 point, Vec3 normal);
  /// From each body's centre to its end of the joint.
  void joint(Vec3 center_a, const Pose& anchor_a, Vec3 center_b, const Pose& anchor_b);
  /// A fan about `axis` from one angle to another, with a needle at `angle`. Angles are counted from `zero`.
  void angle_limit(Vec3 center, Vec3 axis, Vec3 zero, float lower, float upper, float angle);
  /// The stretch of `axis` that a joint may slide along, as distances from `origin`.
  void slide_limit(Vec3 origin, Vec3 axis, float lower, float upper);
  /// Keeps the memory, and the scale.
  void clear();

  std::vector<Line> lines;
  std::vector<Vec3> points{};
  std::vector<Label> labels{};
  std::vector<Axes> axes{};
  /// The size of a typical body. Contacts, joints and limits are drawn in proportion to it, as your own marks can be.
  float scale = 1;
};

/// Something about a world that the user can turn on, in the View menu or with `--show NAME`.
struct DebugLayer {
  std::string name;
  Color color;
  /// Appends to its argument. The link has just been refreshed.
  std::function<void(DebugLines&)> draw;
};

}  // namespace gimbal::link
