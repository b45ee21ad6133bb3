layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = uv.x < 0.25 ? vec4(1.0, 0.5, 0.0, 1.0) : vec4(0.0); }
