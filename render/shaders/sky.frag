#include <gimbal/render/lighting.glsl>

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

void main() {
  vec3 direction = normalize(world_ray(uv));
  float away = distance(direction, frame.sun_direction);
  float sun = 8.0 * (1.0 - smoothstep(0.012, 0.016, away)) + 0.5 * exp2(-away * 14.0);
  sun *= frame.image_intensity < 0.0 ? smoothstep(0.0, 0.05, direction.y) : 0.0;
  fragment_color = vec4(sky_color(direction) + frame.sun_color * sun, 0.0);
}
