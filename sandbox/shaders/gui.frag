layout(binding = 4) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 result;

// The colours, the textures and the target all hold sRGB bytes, so nothing is converted.
void main() { result = color * texture(picture, uv); }
