#include <gimbal/render/lighting.glsl>
#include "particle_block.glsl"

layout(location = 0) in vec3 offset;
layout(location = 1) flat in vec3 center;
layout(location = 2) flat in vec4 color;
layout(location = 0) out vec4 fragment_color;

void main() {
  vec3 ray = normalize(center - frame.camera_position + offset);
  vec3 nearest = (offset - ray * dot(ray, offset)) / particles.radius;
  if (color.a > 0.0) nearest *= 0.7 / max(length(nearest), 1.0);
  float inside = 1.0 - dot(nearest, nearest);
  if (inside < 0.0) discard;
  vec3 normal = nearest - ray * sqrt(inside);
  vec3 position = center + normal * particles.radius;
  gl_FragDepth = fragment_depth(max(-(frame.view * vec4(position, 1.0)).z, frame.near_plane));
  fragment_color = shade(plain_surface(position, normal, color.rgb, particles.roughness));
}
