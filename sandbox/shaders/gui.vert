layout(std140, binding = 0) uniform Screen { vec4 size; } screen;

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 uv_in;
layout(location = 2) in vec4 color_in;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 color;

void main() {
  uv = uv_in;
  color = color_in;
  gl_Position = vec4((position / screen.size.xy - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}
