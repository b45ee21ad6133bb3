// A point for each vertex and instance, in an 8x2 target. Instance i shows attribute i.
layout(location = 0) in float one;
layout(location = 1) in vec2 two;
layout(location = 2) in vec3 three;
layout(location = 3) in vec4 four;
layout(location = 4) in vec4 fractions;
layout(location = 5) in uvec4 bytes;
layout(location = 6) in uvec4 shorts;
layout(location = 15) in uint word;
layout(location = 0) out vec4 value;

void main() {
  vec4 values[8] = vec4[](vec4(one, 0.0, 0.0, 0.0), vec4(two, 0.0, 0.0), vec4(three, 0.0), four, fractions, vec4(bytes),
                          vec4(shorts), vec4(word >> 16, word & 0xffffu, 0.0, 0.0));
  value = values[gl_InstanceIndex];
  gl_Position = vec4((float(gl_InstanceIndex) + 0.5) / 4.0 - 1.0, 0.5 - float(gl_VertexIndex), 0.5, 1.0);
  gl_PointSize = 1.0;
}
