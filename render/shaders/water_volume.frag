#include <gimbal/render/pass.glsl>
#include "water_block.glsl"

layout(binding = 4) uniform sampler2D surface_depth;
layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec4 splat;
layout(location = 0) out vec4 volume;  // In spacings: all the water, that near the surface, and its foam and ripples.

void main() {
  float bell = max(1.0 - dot(corner, corner), 0.0);
  float thickness = bell * bell * splat.y * 3.0 / (pi * water.radius * water.radius);
  vec2 uv = gl_FragCoord.xy / water.target_size;
  float surface = to_view_depth(textureLod(surface_depth, uv, 0.0).r);
  // Water behind a body must not tint the drops before it. It is kept where the body stands out of the surface, so
  // that no pale rim is blurred into the water around.
  float body = scene_depth(uv);
  if (splat.x > body + water.spacing) thickness *= 1.0 - smoothstep(0.5, 1.5, (body - surface) / water.ripple_size);
  float near = clamp(1.5 - (splat.x - surface) / (foam_layer * water.spacing), 0.0, 1.0);
  volume = thickness * vec4(1.0, near, near * splat.zw);
}
