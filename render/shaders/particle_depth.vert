#include <gimbal/render/frame.glsl>
#include "particle_block.glsl"

layout(location = 0) in vec3 position;
layout(location = 0) out vec2 corner;

// A disc through the centre lies behind all of the lit half, so a sphere never shadows itself.
void main() {
  corner = quad_corner(gl_VertexIndex);
  vec3 offset = vec3(corner * particles.radius, 0.0) * mat3(frame.sun_view);
  gl_Position = frame.view_projection * vec4(position + offset, 1.0);
}
