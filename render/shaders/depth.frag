layout(location = 0) in vec2 vertex_uv;
layout(location = 1) in vec4 vertex_color;

void main() {}
