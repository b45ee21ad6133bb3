// Samples in a branch, through a function, from a depth texture in both ways; and has fewer channels than its target.
layout(binding = 4) uniform sampler2DShadow compared;
layout(binding = 5) uniform sampler2D plain;
layout(location = 0) in mat2 turn;
layout(location = 2) flat in float spread[2];
layout(location = 4) in Block {
  vec2 pair;
  flat int whole;
} block;
layout(location = 0) out vec4 passed;
layout(location = 1) out vec4 sampled;
layout(location = 2) out vec2 narrow;

float lit(sampler2DShadow map, float depth) { return texture(map, vec3(0.5, 0.5, depth)) * float(textureSize(map, 0).x); }

void main() {
  passed = vec4(turn * block.pair, spread[1] - spread[0], float(block.whole));
  sampled = vec4(0.0);
  if (gl_FragCoord.x < 1.0) sampled = vec4(lit(compared, 0.1), lit(compared, 0.9), texture(plain, vec2(0.5)).x, gl_FragCoord.w);
  narrow = vec2(mod(-1.0 * spread[0], 4.0), 2.0);
}
