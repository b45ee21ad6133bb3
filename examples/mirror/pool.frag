#include <gimbal/render/pass.glsl>

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

layout(binding = 4) uniform sampler2D reflection;
layout(std140, binding = 1) uniform Pool { float radius; } pool;

void main() {
  color = vec4(scene_color(uv), 1.0);
  // The glass is a disc at y = 0. The reflected camera is upright, so its picture is upside down.
  vec3 ray = world_ray(uv);
  float depth = -frame.camera_position.y / min(ray.y, -1e-6);
  vec3 reflected = from_srgb(textureLod(reflection, vec2(uv.x, 1.0 - uv.y), 0.0).rgb);
  if (depth < scene_depth(uv) && length((frame.camera_position + ray * depth).xz) < pool.radius)
    color.rgb = reflected * vec3(0.8, 0.88, 0.95) / frame.exposure;
}
