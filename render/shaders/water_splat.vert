#include "water_block.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 velocity;
layout(location = 0) out vec2 corner;
layout(location = 1) flat out vec4 splat;  // Depth, the share of its area that is its own, foam and ripples.

void main() {
  vec3 center = (frame.view * vec4(position, 1.0)).xyz;
  float depth = -center.z;
  // One smaller than a texel is spread over it, so that it neither flickers nor gains volume.
  float spread = max(1.0 / texels_per_spacing(depth), 1.0);
  corner = vec2(float(gl_VertexIndex & 1), float(gl_VertexIndex >> 1)) * 2.0 - 1.0;
  float speed = water.per_foam_speed > 0.0 ? length(velocity) * water.per_foam_speed : 0.0;
  splat = vec4(depth, 1.0 / (spread * spread), smoothstep(0.25, 1.0, speed), min(speed * 30.0, 1.0));
  vec2 point = center.xy + corner * (water.radius * water.spacing * spread);
  // By the bits, since a driver may assume that there is no NaN.
  bool alive = all(lessThan(floatBitsToUint(position) & 0x7fffffffu, uvec3(floatBitsToUint(1e18))));
  bool seen = alive && depth > frame.near_plane + water.spacing;
  gl_Position = seen ? vec4(point / frame.tan_half_fov, frame.near_plane, depth) : vec4(2.0, 2.0, 0.0, 1.0);
}
