#include <gimbal/render/pass.glsl>
#include "water_block.glsl"

layout(binding = 4) uniform sampler2D surface_depth;
layout(binding = 5) uniform sampler2D facing_texture;
layout(binding = 6) uniform sampler2D body_texture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 fragment_color;

// The surface may be coarser than the picture. Texels past an outline take the nearest one's depth.
float stored_depth() {
  vec2 texel = uv * water.target_size - 0.5;
  vec2 corner = floor(texel + 0.01);
  vec4 taps = textureGather(surface_depth, (corner + 1.0) / water.target_size);
  float nearest = max(max(taps.x, taps.y), max(taps.z, taps.w));
  taps = mix(vec4(nearest), taps, step(0.95 * nearest, taps));
  vec2 rows = mix(taps.wx, taps.zy, texel.x - corner.x);
  return mix(rows.x, rows.y, texel.y - corner.y);
}

// Wavelets too small for the particles to carry: their slope, and their curvature in w. The pattern changes quickly
// with height, so it shimmers as the surface rises and falls.
vec4 ripples(vec3 position) {
  const mat4x3 waves = mat4x3(1.9, 3.1, 0.6, -1.1, -2.3, 2.1, 0.5, 4.3, -2.9, -3.1, 1.7, -1.5);
  vec4 phase = position / water.ripple_size * waves;
  phase += 1.1 * sin(0.43 * phase.yzwx + 0.29 * phase.wxyz);
  return vec4(waves * cos(phase) * vec3(0.16, 0.04, 0.16), dot(sin(phase), vec4(0.8)));
}

// The light that the surface adds to a point this far beneath it, as a lens of its curvature would.
float caustic(vec3 point, float drop) {
  vec3 up = normalize(vec3(0.0, water.refractive_index, 0.0) + frame.sun_direction);
  vec3 above = point + up * (drop / up.y);
  vec4 body = textureLod(body_texture, picture_uv(above), 0.0);
  float focus = (body.z * 4.0 + ripples(above).w * body.w) * min(drop / water.spacing * 0.5, 1.0);
  float miss = 1.0 - focus * (water.refractive_index - 1.0) * 3.0;
  return sqrt(1.2 / (miss * miss + 0.2)) - 1.0;
}

#include "water_shading.glsl"

void main() {
  vec4 facing = textureLod(facing_texture, uv, 0.0);
  if (facing.w < 0.01) discard;
  vec4 body = textureLod(body_texture, uv, 0.0) / facing.w;
  float thickness = body.x * water.spacing;
  gl_FragDepth = stored_depth();
  float depth = to_view_depth(gl_FragDepth);
  vec3 away = world_ray(uv) * depth;
  vec3 position = frame.camera_position + away;
  vec3 ray = normalize(away);
  vec3 normal = normalize(facing.xyz - ray * 1e-3);
  normal = normalize(normal - ripples(position).xyz * (0.1 * body.w * max(normal.y, 0.2)));
  fragment_color = vec4(shade_water(uv, depth, normal, thickness, body.y), 1.0) * facing.w;
}
