#pragma once

#include "session/controls.hpp"
#include "sight.hpp"

namespace gimbal::sandbox::detail {

/// What the pointer does to bodies: it pulls them, moves them while paused, and picks one.
class Hand {
public:
  /// Acts on what the pointer has done since the last call. `mirrors` is empty in the past, which cannot be changed.
  /// Returns whether there was a click, which leaves what it was on in `clicked`.
  bool update(Controls& controls, const Sight& sight, Mirrors mirrors, bool paused);
  void let_go(Controls& controls, Mirrors mirrors);

  std::optional<BodyRef> clicked;
  std::optional<BodyRef> last_held;

private:
  struct Hold {
    BodyRef body;
    float distance = 0;
    Vec3 offset;  ///< From the point that was pressed to the body's origin, in the engine's axes.
  };

  void press(const Ray& ray, Controls& controls, const Sight& sight, Mirrors mirrors);
  static void place(const Hold& hold, const Ray& ray, link::Mirror& mirror);

  std::optional<Hold> hold_;
};

}  // namespace gimbal::sandbox::detail
