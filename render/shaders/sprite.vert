#include <gimbal/render/frame.glsl>

layout(location = 0) in vec4 rectangle;
layout(location = 1) in vec4 uv_range;
layout(location = 2) in vec4 color;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
  vec2 corner = vec2(float(gl_VertexIndex & 1), float(gl_VertexIndex >> 1));
  uv = mix(uv_range.xy, uv_range.zw, corner);
  tint = color;
  gl_Position = vec4((rectangle.xy + rectangle.zw * corner) / frame.size * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.5, 1.0);
}
