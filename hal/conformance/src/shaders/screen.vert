// One triangle over the whole target. `value` runs from `corner`, at the top left, along `right` and `down`.
layout(std140, binding = 0) uniform Ramp {
  vec4 corner;
  vec4 right;
  vec4 down;
};
layout(location = 0) out vec4 value;

void main() {
  vec2 at = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);
  gl_Position = vec4(2.0 * at.x - 1.0, 1.0 - 2.0 * at.y, 0.5, 1.0);
  value = corner + at.x * right + at.y * down;
}
