// Column i shows sample i of the first pixel.
layout(binding = 4) uniform sampler2DMS image;
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = texelFetch(image, ivec2(0), int(gl_FragCoord.x)) + value; }
