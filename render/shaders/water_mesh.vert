#include "water_block.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 facing;  // The normal, and the depth along the axis of the camera or the sun.

void main() {
  vec3 from_sun = (water.sun_view * vec4(position, 1.0)).xyz;
  vec4 clip = frame.view_projection * vec4(position, 1.0);
  bool by_sun = water.from_sun > 0.0;
  facing = vec4(normal, by_sun ? -from_sun.z : clip.w);
  gl_Position = by_sun ? vec4(from_sun * water.sun_scale.xyz * vec3(1.0, 1.0, 0.5) + vec3(0.0, 0.0, 0.5), 1.0) : clip;
}
