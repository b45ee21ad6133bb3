// Passes on what WGSL cannot: a matrix, an array and a block. HLSL could not lay out `Inner` as std140 does.
struct Inner {
  float lone[1];
  float gap;
  vec2 pair;
  mat2 turn;
};
layout(std140, binding = 0) uniform Given {
  float spaced[2];
  bool flag;
  Inner inner[2];
};
layout(location = 0) out mat2 turn;
layout(location = 2) flat out float spread[2];
layout(location = 4) out Block {
  vec2 pair;
  flat int whole;
} block;
invariant gl_Position;

float second(float values[2]) { return values[1]; }

void main() {
  gl_Position = vec4(2.0 * vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2) - 1.0, 0.5, 1.0) * 2.0;
  turn = inner[1].turn;
  spread = float[](spaced[0], second(spaced));
  Inner first = inner[0];
  block.pair = inner[1].pair + first.lone[0];
  block.whole = flag ? -7 : 0;
}
