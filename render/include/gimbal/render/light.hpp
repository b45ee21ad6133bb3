#pragma once

#include <gimbal/hal/math.hpp>

namespace gimbal::render {

/// Which way a Light shines.
enum class LightKind : std::uint8_t {
  point,    ///< From `position`, all round.
  spot,     ///< From `position`, in a cone about `direction`.
  distant,  ///< Along `direction` everywhere, as a second sun that casts no shadow.
};

/// A lamp. It lights surfaces, but is not seen itself: give its bulb an emissive material.
struct Light {
  LightKind kind = LightKind::point;
  Vec3 position;
  Vec3 direction{0, -1, 0};
  Color color;
  /// At 1, a matt surface that faces it from one unit away reflects `color` times its own colour. Light falls with the
  /// square of the distance.
  float intensity = 1;
  /// It fades to nothing at this distance. 0 is where it has become too faint to see. Shorter ranges are quicker.
  float range = 0;
  float inner_angle = 0.4F;  ///< A spot is at its full strength up to this many radians from its axis.
  float outer_angle = 0.6F;  ///< And dark from here on.
  /// There are 24 shadow maps, of which a spot takes one, and a point or a spot wider than 1.2 radians takes six. They
  /// go to the lights in view that are nearest to the camera's target.
  bool shadows = false;
};

}  // namespace gimbal::render
