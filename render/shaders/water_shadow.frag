#include "water_sunlight.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

// The opaque surfaces are lit already, so this takes away the share of their light that the water has stopped.
void main() {
  vec3 point = scene_position(uv);
  vec3 normal = normalize(cross(dFdx(point), dFdy(point)) + 1e-20);
  normal *= -sign(dot(normal, world_ray(uv)));
  vec2 passed = scene_depth(uv) < 1e8 ? sunlight_at(point) : vec2(1.0, 0.0);
  if (passed == vec2(1.0, 0.0) && !camera_is_under(uv)) discard;

  vec3 sun = frame.sun_color * max(dot(normal, frame.sun_direction), 0.0) * sun_visibility(point, normal);
  vec3 share = sun / (sun + sky_irradiance(normal) + 1e-6);
  vec3 color = scene_color(uv) * (1.0 + share * (passed.x * exp(-water.absorption * passed.y) - 1.0));
  fragment_color = vec4(camera_is_under(uv) ? through_water(color, uv) : color, 1.0);
}
