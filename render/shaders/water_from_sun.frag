#include "water_block.glsl"

layout(location = 0) in vec4 facing;
layout(location = 0) out vec4 surface;  // The normal's x and y as the sun sees them, the depth, and 1.

void main() { surface = vec4((mat3(water.sun_view) * normalize(facing.xyz)).xy, facing.w, 1.0); }
