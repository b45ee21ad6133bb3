layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 slopes;
layout(location = 2) out vec4 facing;
layout(location = 3) out vec4 negated;

void main() {
  color = gl_FragCoord;
  slopes = vec4(dFdx(value.xy), dFdy(value.xy));
  facing = vec4(gl_FrontFacing ? 1.0 : 0.5);
  negated = -value;
}
