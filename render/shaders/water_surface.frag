#include "water_block.glsl"

layout(binding = 4) uniform sampler2D surface_depth;
layout(binding = 5) uniform sampler2D volume;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 facing;  // The normal in the world, and coverage. Both outputs are times the coverage.
layout(location = 1) out vec4 body;    // Thickness, foam, curvature and ripples. Lengths are in spacings.

vec3 point_at(vec2 at) { return view_ray(at) * to_view_depth(textureLod(surface_depth, at, 0.0).r); }

// Across both neighbours, unless one of them lies past an outline.
vec3 tangent(vec3 here, vec2 offset, inout float neighbours) {
  vec3 ahead = point_at(uv + offset) - here;
  vec3 behind = here - point_at(uv - offset);
  vec2 rise = abs(vec2(ahead.z, behind.z));
  neighbours += dot(step(rise, vec2(-here.z)), vec2(1.0));
  if (min(rise.x, rise.y) > -here.z) return (view_ray(uv + offset) - view_ray(uv)) * -here.z;
  if (abs(ahead.z - behind.z) < water.spacing) return ahead + behind;
  return rise.x < rise.y ? ahead : behind;
}

// The curvature along one direction of the picture, positive on a crest. It fades to 0 across an outline.
float bend(vec3 here, vec3 normal, vec2 offset) {
  vec3 ahead = (point_at(uv + offset) - here) / water.spacing;
  vec3 behind = (point_at(uv - offset) - here) / water.spacing;
  return -dot(normal, ahead) / dot(ahead, ahead) - dot(normal, behind) / dot(behind, behind);
}

void main() {
  facing = vec4(0.0);
  body = vec4(0.0);
  float stored = textureLod(surface_depth, uv, 0.0).r;
  if (stored == 0.0) discard;
  vec3 here = view_ray(uv) * to_view_depth(stored);
  vec2 texel = 1.0 / water.target_size;
  float neighbours = 0.0;
  vec3 down = normalize(tangent(here, vec2(0.0, texel.y), neighbours));
  vec3 right = normalize(tangent(here, vec2(texel.x, 0.0), neighbours));

  float size = texels_per_spacing(-here.z);
  vec4 middle = textureLod(volume, uv, 0.0);
  vec4 mean = middle;
  vec2 arm = vec2(0.68, 0.28) * size;
  for (int i = 0; i < 6; ++i) {
    mean += textureLod(volume, uv + arm * texel, 0.0);
    arm = mat2(0.5, 0.866, -0.866, 0.5) * arm;
  }
  mean /= 7.0;

  // The outline follows a contour of the thickness, which joins neighbouring drops where spheres would leave a notch.
  float contour = 0.3 * min(size * size / 9.0, 1.0);
  float coverage = smoothstep(0.75 * contour, 1.25 * contour, 0.5 * (middle.x + mean.x)) * (0.2 + 0.2 * neighbours);
  float airy = 1.0 - smoothstep(0.3, 0.9, mean.y / foam_layer);
  vec3 normal = normalize(cross(down, right));
  vec2 reach = max(floor(0.6 * size), 1.0) * texel;
  float curvature = bend(here, normal, vec2(reach.x, 0.0)) + bend(here, normal, vec2(0.0, reach.y));
  facing = vec4(normal * mat3(frame.view), 1.0) * coverage;
  body = vec4(mean.x, mean.z / max(mean.y, 1e-3) * mix(0.2, 1.0, airy), curvature, mean.w / max(mean.y, 1e-3)) * coverage;
}
