#include <gimbal/render/pass.glsl>

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  color = vec4(scene_color(uv).g, min(scene_depth(uv) / 20.0, 1.0), sun_visibility(scene_position(uv), vec3(0, 1, 0)), 1.0);
}
