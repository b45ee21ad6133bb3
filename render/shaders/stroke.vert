// A line with round ends, as a quad in pixels. A point is a line of no length.
#include <gimbal/render/frame.glsl>

layout(location = 0) in vec4 from_and_width;
layout(location = 1) in vec3 to;
layout(location = 2) in vec4 color;
layout(location = 0) out vec4 shape;  // Along and across from the middle, half the length, and the radius.
layout(location = 1) out vec4 tint;
layout(location = 2) out float inverse_depth;

vec4 cut_at_near_plane(vec4 end, vec4 other) {
  return end.w < frame.near_plane ? mix(end, other, (frame.near_plane - end.w) / (other.w - end.w)) : end;
}

void main() {
  vec4 start = frame.view_projection * vec4(from_and_width.xyz, 1.0);
  vec4 end = frame.view_projection * vec4(to, 1.0);
  vec4 a = cut_at_near_plane(start, end);
  vec4 b = cut_at_near_plane(end, start);
  vec2 span = (b.xy / b.w - a.xy / a.w) * 0.5 * frame.size;
  vec2 along = dot(span, span) > 1e-6 ? normalize(span) : vec2(1.0, 0.0);
  vec2 corner = vec2(float(gl_VertexIndex & 1), float(gl_VertexIndex >> 1)) * 2.0 - 1.0;
  vec4 tip = corner.x < 0.0 ? a : b;
  float radius = 0.5 * from_and_width.w;
  vec2 margin = corner * (radius + 1.0);
  shape = vec4(margin + vec2(corner.x * 0.5 * length(span), 0.0), 0.5 * length(span), radius);
  tint = color;
  inverse_depth = 1.0 / tip.w;
  vec2 pixels = along * margin.x + vec2(-along.y, along.x) * margin.y;
  gl_Position = vec4(tip.xy / tip.w + 2.0 * pixels / frame.size, 0.5, 1.0);
  if (max(start.w, end.w) < frame.near_plane) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
