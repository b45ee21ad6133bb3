#include <gimbal/render/pass.glsl>

layout(std140, binding = 1) uniform Debug {
  float hidden_opacity;
  float surface_margin;
} debug;
layout(location = 0) in vec4 shape;
layout(location = 1) in vec4 tint;
layout(location = 2) in float inverse_depth;  // Times gl_FragCoord.w, since strokes have no perspective.
layout(location = 0) out vec4 fragment_color;

void main() {
  float cover = clamp(shape.w + 0.5 - length(vec2(max(abs(shape.x) - shape.z, 0.0), shape.y)), 0.0, 1.0);
  // What lies on a surface counts as in front of it.
  bool hidden = scene_depth(gl_FragCoord.xy / frame.size) * inverse_depth * gl_FragCoord.w < 1.0 - debug.surface_margin;
  fragment_color = vec4(tint.rgb, tint.a * cover * (hidden ? debug.hidden_opacity : 1.0));
}
