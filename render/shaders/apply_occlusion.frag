// Averages one period of the pattern over the same surface, and blends black over the sky's share of the light.
#include <gimbal/render/pass.glsl>

layout(binding = 4) uniform sampler2D occlusion;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

void main() {
  float depth = scene_depth(uv);
  vec2 sum = vec2(0.0);
  for (int i = 0; i < 16; ++i) {
    vec2 at = uv + vec2(float((i & 3) - 2), float((i >> 2) - 2)) / frame.size;
    sum += vec2(textureLod(occlusion, at, 0.0).r, 1.0) * max(1.0 - abs(scene_depth(at) / depth - 1.0) * 30.0, 1e-3);
  }
  // Some of the sunlight goes too, which stands in for the bounces that a crease loses.
  float share = textureLod(gimbal_scene_color_texture, uv, 0.0).a;
  fragment_color = vec4(0.0, 0.0, 0.0, 0.9 * sum.x / sum.y * min(share * 3.0, 0.4 + 0.6 * share));
}
