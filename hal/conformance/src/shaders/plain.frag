layout(binding = 4) uniform sampler2D image;
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = texture(image, value.xy); }
