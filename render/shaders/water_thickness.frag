#include <gimbal/render/pass.glsl>
#include "water_block.glsl"

layout(location = 0) in vec4 facing;
layout(location = 0) out vec4 sums;

// The depths where a ray leaves the water, less those where it enters, add up to its way through all of it. A half
// float would round them, so each comes as a coarse part that it holds exactly and a fine one. z sums to 1 for a camera
// that is in the water.
void main() {
  float depth = water.from_sun > 0.0 ? facing.w : min(facing.w, scene_depth(gl_FragCoord.xy / frame.size));
  float unit = exp2(floor(log2(max(frame.focus, 1.0 / water.sun_scale.z))) - 5.0);
  float coarse = round(depth / unit) * unit;
  sums = vec4(coarse, depth - coarse, 1.0, 0.0) * (gl_FrontFacing ? -1.0 : 1.0);
}
