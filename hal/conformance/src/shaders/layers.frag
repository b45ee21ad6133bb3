layout(binding = 15) uniform sampler2DArray image;
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = textureLod(image, value.xyz, value.w); }
