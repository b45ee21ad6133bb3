layout(location = 0) out vec2 uv;

// One triangle over the picture, at infinity.
void main() {
  uv = vec2(float(gl_VertexIndex >> 1), float(gl_VertexIndex & 1)) * 2.0;
  gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
}
