// What a mesh of water does to the light that passes through it.
#include <gimbal/render/pass.glsl>
#include "water_block.glsl"

layout(binding = 4) uniform sampler2D thickness_texture;
layout(binding = 5) uniform sampler2D sun_thickness_texture;
layout(binding = 6) uniform sampler2D sun_surface_texture;

vec4 surface_at(vec2 at) { return textureLod(sun_surface_texture, at, 0.0); }

// How much the surface gathers or spreads the sunlight that reaches a point, and in y that light's way through water.
vec2 sunlight_at(vec3 point) {
  vec3 from_sun = (water.sun_view * vec4(point, 1.0)).xyz;
  vec2 scale = water.sun_scale.xy * vec2(0.5, -0.5);
  vec2 at = from_sun.xy * scale + 0.5;
  vec4 surface = surface_at(at);
  float below = max(-from_sun.z - surface.z / max(surface.w, 1e-3), 0.0);
  float shaded = surface.w * smoothstep(0.0, water.spacing, below);

  // The surface is a lens, whose power is how fast its normal turns.
  vec2 reach = 0.7 * water.spacing * scale;
  float turn = surface_at(at + vec2(reach.x, 0.0)).x - surface_at(at - vec2(reach.x, 0.0)).x +
               surface_at(at + vec2(0.0, reach.y)).y - surface_at(at - vec2(0.0, reach.y)).y;
  float miss = 1.0 - turn / (1.4 * water.spacing) * min(below, 30.0 * water.spacing) * (1.0 - 1.0 / water.refractive_index);
  float gathered = sqrt(1.3 / (miss * miss + 0.3)) * (1.0 - 0.6 * pow(min(dot(surface.xy, surface.xy), 1.0), 3.0));

  vec2 way = textureLod(sun_thickness_texture, at, 0.0).xy;
  return vec2(mix(1.0, gathered, shaded), clamp(way.x + way.y, 0.0, below));
}

// Of all the water along the camera's ray, up to the first opaque surface.
float thickness_at(vec2 uv) {
  vec2 sums = textureLod(thickness_texture, uv, 0.0).xy;
  return max(sums.x + sums.y, 0.0) * length(view_ray(uv));
}

bool camera_is_under(vec2 uv) { return textureLod(thickness_texture, uv, 0.0).z > 0.5; }

// A colour as it is seen from within the water.
vec3 through_water(vec3 color, vec2 uv) {
  vec3 light = sky_irradiance(vec3(0.0, 1.0, 0.0)) + 0.7 * frame.sun_color;
  return mix(water.deep_color * light, color, exp(-water.absorption * thickness_at(uv)));
}
