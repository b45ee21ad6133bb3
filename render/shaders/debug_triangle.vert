#include <gimbal/render/frame.glsl>

layout(location = 0) in vec3 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 shape;
layout(location = 1) out vec4 tint;
layout(location = 2) out float inverse_depth;

void main() {
  gl_Position = frame.view_projection * vec4(position, 1.0);
  shape = vec4(0.0, 0.0, 0.0, 1.0);
  tint = color;
  inverse_depth = 1.0;
}
