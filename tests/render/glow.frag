#include <gimbal/render/pass.glsl>

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = shade(plain_surface(scene_position(uv), vec3(0, 0, 1), vec3(TINT), 1.0)); }
