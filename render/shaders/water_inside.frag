#include "water_sunlight.glsl"

layout(location = 0) in vec4 facing;
layout(location = 0) out vec4 fragment_color;

// From below, the surface is a window where it is seen squarely, and elsewhere a mirror of the deep.
void main() {
  vec2 uv = gl_FragCoord.xy / frame.size;
  if (!camera_is_under(uv)) discard;
  vec3 normal = normalize(facing.xyz + 1e-6);
  vec3 ray = normalize(world_ray(uv));
  vec3 bent = refract(ray, -normal, water.refractive_index);

  vec3 position = frame.camera_position + world_ray(uv) * facing.w;
  vec2 seen = clamp(picture_uv(position + bent * (0.2 * facing.w)), 0.0, 1.0);
  vec3 beyond = scene_depth(seen) > facing.w ? scene_color(seen) : scene_color(uv);
  vec3 mirrored = water.deep_color * frame.sun_color +
      sky_irradiance(reflect(ray, normal)) * 0.3 * exp(-water.absorption * facing.w);
  fragment_color = vec4(through_water(mix(mirrored, beyond, smoothstep(0.0, 0.5, dot(bent, normal))), uv), 1.0);
}
