#include "water_block.glsl"

layout(binding = 4) uniform sampler2D surface_depth;
layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec4 splat;
layout(location = 0) out vec4 volume;  // In spacings: all the water, that near the surface, and its foam and ripples.

void main() {
  float bell = max(1.0 - dot(corner, corner), 0.0);
  float thickness = bell * bell * splat.y * 3.0 / (pi * water.radius * water.radius);
  float below = splat.x - to_view_depth(textureLod(surface_depth, gl_FragCoord.xy / water.target_size, 0.0).r);
  float near = clamp(1.5 - below / (foam_layer * water.spacing), 0.0, 1.0);
  volume = thickness * vec4(1.0, near, near * splat.zw);
}
