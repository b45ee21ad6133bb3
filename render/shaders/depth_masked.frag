#include <gimbal/render/detail/material_block.glsl>

layout(binding = 4) uniform sampler2D color_texture;
layout(location = 0) in vec2 vertex_uv;
layout(location = 1) in vec4 vertex_color;

void main() {
  if (texture(color_texture, vertex_uv).a * material.color.a * vertex_color.a < material.alpha_cutoff) discard;
}
