// Blurs along edges, whose direction four diagonal taps give, after the idea of Lottes's FXAA.
layout(binding = 4) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

float brightness(vec3 color) { return dot(color, vec3(0.3, 0.55, 0.15)); }
vec3 tap(vec2 at) { return textureLod(source, at, 0.0).rgb; }

void main() {
  ivec2 last = textureSize(source, 0) - 1;
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec2 texel = 1.0 / vec2(last + 1);
  vec3 here = texelFetch(source, pixel, 0).rgb;
  vec4 around = vec4(brightness(tap(uv - 0.5 * texel)), brightness(tap(uv + vec2(0.5, -0.5) * texel)),
                     brightness(tap(uv + vec2(-0.5, 0.5) * texel)), brightness(tap(uv + 0.5 * texel)));
  vec2 along = vec2(around.z + around.w - around.x - around.y, around.x + around.z - around.y - around.w);
  float contrast = length(along);
  along = along / (contrast + 1e-4);
  along *= min(0.35 / (min(abs(along.x), abs(along.y)) + 1e-3), 1.5) * texel;
  vec3 blurred = 0.5 * (tap(uv + along) + tap(uv - along));
  fragment_color = vec4(mix(here, blurred, 0.8 * smoothstep(0.02, 0.07, contrast)), 1.0);
}
