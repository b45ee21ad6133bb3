#include <gimbal/render/frame.glsl>

layout(std140, binding = 1) uniform Tone { float strength; } tone;
layout(binding = 4) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

// A toe that deepens the darks, and a shoulder that keeps hues until the brightest light burns out to white.
vec3 filmic(vec3 color) {
  color *= 1.08 * color / (color + 0.045);
  float peak = max(color.r, max(color.g, color.b));
  const float knee = 0.6;
  float over = max(peak - knee, 0.0);
  float pressed = min(peak, knee) + (1.0 - knee) * over / (over + 1.0 - knee);
  float burn = 1.0 - 1.0 / (1.0 + 0.2 * (peak - pressed));
  return mix(color * (pressed / max(peak, 1e-6)), vec3(pressed), burn);
}

void main() {
  vec3 color = clamp(texelFetch(source, ivec2(gl_FragCoord.xy), 0).rgb * frame.exposure, 0.0, 6e4);
  // Half a level of interleaved noise hides the bands in the sky.
  float noise = fract(dot(gl_FragCoord.xy, vec2(0.75487766, 0.56984029))) - 0.5;
  fragment_color = vec4(to_srgb(min(mix(color, filmic(color), tone.strength), 1.0)) + noise * (0.95 / 255.0), 1.0);
}
