// One instance covers one pixel of a 64 x 64 target, in rows from the top.
layout(location = 0) in vec4 colour;
layout(location = 0) flat out vec4 tile_colour;

void main() {
  vec2 corner = vec2(gl_InstanceIndex % 64 + gl_VertexIndex % 2, gl_InstanceIndex / 64 + gl_VertexIndex / 2);
  gl_Position = vec4(corner.x / 32.0 - 1.0, 1.0 - corner.y / 32.0, 0.5, 1.0);
  tile_colour = colour;
}
