#include "water_sunlight.glsl"

layout(location = 0) in vec4 facing;
layout(location = 0) out vec4 fragment_color;

float caustic(vec3 point, float drop) { return sunlight_at(point).x - 1.0; }

#include "water_shading.glsl"

void main() {
  vec2 uv = gl_FragCoord.xy / frame.size;
  vec3 ray = normalize(world_ray(uv));
  vec3 normal = normalize(facing.xyz + 1e-6);
  // On a wall the mesh is flat, though its top vertices have the normals of the water's top.
  vec3 point = world_ray(uv) * facing.w;
  vec3 level = normalize(cross(dFdx(point), dFdy(point)) + 1e-20);
  vec3 axis = step(0.998, abs(level)) * -sign(ray) * vec3(1.0, 0.0, 1.0);
  if (axis != vec3(0.0) && dot(axis, normal) < 0.98) normal = axis;
  // Near an outline, a smooth normal may face away.
  normal = normalize(normal - ray * max(dot(normal, ray) + 0.05, 0.0));
  fragment_color = vec4(shade_water(uv, facing.w, normal, thickness_at(uv), 0.0), 1.0);
}
