layout(binding = 4) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

void main() { fragment_color = texelFetch(source, ivec2(gl_FragCoord.xy), 0); }
