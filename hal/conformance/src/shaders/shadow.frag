layout(binding = 4) uniform sampler2DShadow image;
layout(binding = 5) uniform sampler2DArrayShadow cascades;
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = vec4(texture(image, value.xyz), texture(cascades, vec4(value.xy, 1.0, value.z)), 0.0, 1.0); }
