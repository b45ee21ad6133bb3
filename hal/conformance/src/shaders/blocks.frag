layout(std140, binding = 1) uniform Scale { vec4 scale; };
layout(std140, binding = 2) uniform Table { vec4 table[1024]; };
layout(std140, binding = 3) uniform Choice { int row; };
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = value * scale + table[row]; }
