#include <gimbal/render/frame.glsl>

layout(std140, binding = 1) uniform Water {
  vec3 absorption;  // For each unit of length.
  float spacing;
  vec3 deep_color;
  float refractive_index;
  vec2 target_size;
  vec2 direction;        // Of a smoothing pass.
  float radius;          // Of a splat or of the smoothing, in spacings.
  float per_foam_speed;  // 0 without velocities.
  float ripple_size;
  float from_sun;  // 1 while a mesh is drawn as the sun sees it.
  mat4 sun_view;   // Looks along -z, from the middle of the mesh's bounds.
  vec4 sun_scale;  // Takes those bounds to within -1 and 1.
} water;

// Water within this many spacings of the surface decides its foam.
const float foam_layer = 4.0;

// How many texels of the target one spacing covers at this depth.
float texels_per_spacing(float depth) { return water.spacing * water.target_size.y / (2.0 * frame.tan_half_fov.y * depth); }

// Depths are kept as the depth buffer has them, since a plane is linear in those. 0 is no water.
float to_view_depth(float stored) { return frame.near_plane / max(stored, 1e-12); }
