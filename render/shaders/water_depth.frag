#include "water_block.glsl"

layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec4 splat;

// The spheres overlap to leave no gaps, and are set back so that the surface lies half a spacing from their centres.
void main() {
  float inside = 1.0 - dot(corner, corner);
  if (inside < 0.0) discard;
  gl_FragDepth = fragment_depth(splat.x - (water.radius * (sqrt(inside) - 0.8) + 0.5) * water.spacing);
}
