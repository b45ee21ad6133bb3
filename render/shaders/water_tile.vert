#include "water_block.glsl"

layout(binding = 5) uniform sampler2D facing_texture;
layout(location = 0) out vec2 uv;

// Covers the picture in tiles, less those with no water: a software driver pays in full for a pixel that it discards.
void main() {
  const int side = 16;  // In texels of the surface.
  int columns = (int(water.target_size.x) + side - 1) / side;
  vec2 origin = vec2(ivec2(gl_InstanceIndex % columns, gl_InstanceIndex / columns) * side);
  float coverage = 0.0;
  for (int y = 0; y <= side; y += 2)
    for (int x = 0; x <= side; x += 2) coverage += textureLod(facing_texture, (origin + vec2(x, y)) / water.target_size, 0.0).w;
  vec2 corner = vec2(float(gl_VertexIndex & 1), float(gl_VertexIndex >> 1));
  uv = (origin + (coverage > 0.0 ? corner * float(side) : vec2(0.0))) / water.target_size;
  gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
}
