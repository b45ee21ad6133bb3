#include "water_block.glsl"

layout(binding = 4) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out float smoothed;

// Taps come in opposite pairs, and count by how far their mean lies from this texel. So a plane stays put however
// steeply it is seen, and nothing is blended across an outline.
void main() {
  float here = textureLod(source, uv, 0.0).r;
  float depth = to_view_depth(here);
  float reach = min(water.radius * texels_per_spacing(depth), 0.1 * water.target_size.y) / length(water.direction);
  float pairs = here > 0.0 ? clamp(floor(reach), 1.0, 8.0) : 0.0;
  float stride = max(reach / max(pairs, 1.0), 1.0);
  float per_tolerance = depth / (max(here, 1e-12) * water.spacing * 3.0);
  vec2 sum = vec2(0.0, 1.0);
  for (float i = 1.0; i <= pairs; i += 1.0) {
    vec2 offset = water.direction * floor(i * stride + 0.5) / water.target_size;
    vec2 taps = vec2(textureLod(source, uv + offset, 0.0).r, textureLod(source, uv - offset, 0.0).r);
    float rise = 0.5 * (taps.x + taps.y) - here;
    vec2 away = vec2(i / (pairs + 1.0), rise * per_tolerance);
    vec2 near = max(1.0 - away * away, 0.0);
    float weight = min(taps.x, taps.y) > 0.0 ? 2.0 * near.x * near.x * near.y * near.y : 0.0;
    sum += vec2(rise, 1.0) * weight;
  }
  smoothed = here + sum.x / sum.y;
}
