#include <gimbal/render/frame.glsl>

layout(binding = 4) uniform SAMPLER source;
layout(location = 0) in vec2 uv;
layout(location = 0) out float view_depth;

void main() {
  float depth = texelFetch(source, ivec2(gl_FragCoord.xy), 0).r;
  view_depth = depth > 0.0 ? frame.near_plane / depth : 1e9;
}
