#include <gimbal/render/frame.glsl>
#include "particle_block.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 velocity;
layout(location = 0) out vec3 offset;  // From the sphere's centre to this point of its quad.
layout(location = 1) flat out vec3 center;
layout(location = 2) flat out vec4 color;  // Alpha is 1 for a speck.

void main() {
  // The quad faces the camera's position, and is as wide as the cone that touches the sphere.
  vec3 away = position - frame.camera_position;
  float square = dot(away, away);
  float reach = particles.radius * sqrt(square / max(square - particles.radius * particles.radius, 1e-3 * square));
  vec3 right = normalize(cross(away, vec3(0.0, 1.0, 0.0) * mat3(frame.view)));
  // Multisampling shades a speck at a pixel's centre, which may lie outside it. So it is a square of the disc's area.
  float speck = step(particles.radius * frame.size.y, 3.0 * sqrt(square) * frame.tan_half_fov.y);
  vec2 corner = quad_corner(gl_VertexIndex) * reach * mix(1.0, 0.5 * sqrt(pi), speck);
  offset = right * corner.x + normalize(cross(right, away)) * corner.y;
  center = position;
  float speed = particles.per_speed > 0.0 ? min(length(velocity) * particles.per_speed, 1.0) : 0.0;
  color = vec4(mix(particles.color.rgb, particles.fast_color.rgb, speed * speed), speck);
  gl_Position = frame.view_projection * vec4(position + offset, 1.0);
}
