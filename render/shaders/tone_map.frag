#include <gimbal/render/frame.glsl>

layout(std140, binding = 1) uniform Tone { float strength; } tone;
layout(binding = 4) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;
#ifdef MARKS_EDGES
layout(location = 1) out vec4 copy;
#endif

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

// Within 0.10 of a level of to_srgb, whose powers are slow on a software driver.
vec3 quick_srgb(vec3 linear) {
  vec3 root = sqrt(linear);
  vec3 curve = 0.833771 * root + 0.298094 * sqrt(root) - 0.055324 * linear - 0.076901;
  return mix(12.92 * linear, curve, step(0.0031308, linear));
}

vec3 exposed(ivec2 pixel) { return clamp(texelFetch(source, pixel, 0).rgb * frame.exposure, 0.0, 6e4); }
float brightness(vec3 color) { return sqrt(dot(color, vec3(0.3, 0.55, 0.15))); }

void main() {
  vec3 color = exposed(ivec2(gl_FragCoord.xy));
  // Half a level of interleaved noise hides the bands in the sky.
  float noise = fract(dot(gl_FragCoord.xy, vec2(0.75487766, 0.56984029))) - 0.5;
  fragment_color = vec4(quick_srgb(min(mix(color, filmic(color), tone.strength), 1.0)) + noise * (0.95 / 255.0), 1.0);

#ifdef MARKS_EDGES
  // A pixel on an edge gets the depth 0, and only those are smoothed. Derivatives compare it with the others of its
  // square of four, and one tap with its neighbour outside that. Drivers differ in which rows make a square.
  vec2 odd = fract(gl_FragCoord.xy * 0.5) - 0.5;
  vec2 outward = sign(odd * vec2(dFdx(odd.x) * dFdx(uv.x), dFdy(odd.y) * dFdy(uv.y)));
  float here = brightness(color);
  float outside = brightness(exposed(ivec2(clamp(gl_FragCoord.xy + outward, vec2(0.0), frame.size - 0.5))));
  gl_FragDepth = max(fwidth(here), abs(outside - here)) > 0.012 + 0.06 * here ? 0.0 : 1.0;
  copy = fragment_color;
#endif
}
