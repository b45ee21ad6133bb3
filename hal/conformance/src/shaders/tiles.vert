// A strip of four vertices that fills, for each instance, one column of a target eight wide.
layout(location = 0) in float column;
layout(location = 0) out vec4 value;

void main() {
  vec2 corner = vec2(gl_VertexIndex & 1, (gl_VertexIndex >> 1) & 1);
  gl_Position = vec4((column + corner.x) / 4.0 - 1.0, 2.0 * corner.y - 1.0, 0.5, 1.0);
  value = vec4(column, gl_InstanceIndex, gl_VertexIndex >> 2, 1.0);
}
