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

// Irregular cells, from -1 to 1.
float froth(vec3 p) {
  p += 0.9 * sin(p.yzx * 1.37 + p.zxy * 0.61);
  return dot(sin(p), cos(p.zxy * 1.13)) / 1.5;
}

// How much the surface gathers the sun's light on a point this far beneath it, as a lens of its curvature would.
float caustic(vec3 point, float drop) {
  vec3 up = normalize(vec3(0.0, water.refractive_index, 0.0) + frame.sun_direction);
  float curvature = textureLod(body_texture, picture_uv(point + up * (drop / up.y)), 0.0).z / water.spacing;
  float focus = curvature * min(drop, 12.0 * water.spacing) * (water.refractive_index - 1.0) * 2.0;
  return sqrt(1.1 / ((1.0 - focus) * (1.0 - focus) + 0.1)) - 1.0;
}

// What is seen through the surface, after the water has taken its share and added its own glow.
vec3 transmitted(vec3 position, float depth, vec3 ray, vec3 normal, float thickness, vec3 light, float sunny) {
  float stretch = length(view_ray(uv));
  float gap = (scene_depth(uv) - depth) * stretch;
  float path = gap > 0.0 ? min(thickness, gap) : thickness;
  // Only the picture is known, so a long way round would find things that are not under the water.
  float bent_path = path / (1.0 + path / (0.06 * depth));
  vec2 bent = picture_uv(position + refract(ray, normal, 1.0 / water.refractive_index) * bent_path);
  float bent_gap = (scene_depth(bent) - depth) * stretch;
  if (bent_gap <= 0.0) bent = uv;
  else path = min(thickness, gap = bent_gap);

  // What lies in the water was also lit through it, and looks wet, since the surface turns some of its light back.
  float immersed = 1.0 - smoothstep(1.0, 2.5, gap / (thickness + water.spacing));
  vec3 seen = scene_position(bent);
  float drop = clamp(position.y - seen.y, 0.0, path) * immersed;
  vec3 behind = scene_color(bent) * (1.0 + caustic(seen, drop) * sunny * smoothstep(0.0, 0.3, dot(scene_color(bent), vec3(0.33))));
  float trapped = 1.0 - 1.0 / (water.refractive_index * water.refractive_index);
  behind *= (1.0 - trapped) / (1.0 - trapped * min(behind, 1.0));
  return mix(water.deep_color * light, behind * exp(-water.absorption * drop), exp(-water.absorption * path));
}

void main() {
  vec4 facing = textureLod(facing_texture, uv, 0.0);
  if (facing.w < 0.01) discard;
  vec2 body = textureLod(body_texture, uv, 0.0).xy / facing.w;
  gl_FragDepth = stored_depth();
  float depth = to_view_depth(gl_FragDepth);
  vec3 away = world_ray(uv) * depth;
  vec3 position = frame.camera_position + away;
  vec3 ray = normalize(away);
  vec3 normal = normalize(facing.xyz - ray * 1e-3);
  float n_v = clamp(-dot(normal, ray), 1e-3, 1.0);

  vec3 sun = frame.sun_color * sun_visibility(position, normal);
  vec3 light = sky_irradiance(normal) + sun * (0.4 + 0.6 * max(dot(normal, frame.sun_direction), 0.0));
  vec3 color = transmitted(position, depth, ray, normal, body.x * water.spacing, light, 0.5 * sun.g / (light.g + 1e-3));

  float head_on = (water.refractive_index - 1.0) / (water.refractive_index + 1.0);
  vec3 h = normalize(frame.sun_direction - ray + 1e-6);
  vec2 grazing = 1.0 - min(vec2(n_v, -dot(ray, h)), 1.0);
  vec2 fresnel = mix(vec2(head_on * head_on), vec2(1.0), grazing * grazing * grazing * grazing * grazing);
  // A reflection that points down would meet more water, and be sent up from there.
  vec3 mirrored = reflect(ray, normal);
  color = mix(color, sky_color(vec3(mirrored.x, abs(mirrored.y), mirrored.z)), fresnel.x);
  float n_l = max(dot(normal, frame.sun_direction), 0.0);
  // The sun's own glint, and the sheen of the bright sky around it.
  float n_h = max(dot(normal, h), 0.0);
  color += sun * min(fresnel.y * (highlight(n_h, n_v, n_l, 0.12) + highlight(n_h, n_v, n_l, 0.45)), 5.0);

  float foam = body.y * (1.0 + 1.2 * (1.0 - body.y) * froth(position * (2.6 / water.spacing)));
  color = mix(color, 0.75 * light, 0.85 * smoothstep(0.08, 0.9, foam));
  // What lies behind has its haze already, so this adds only the share that the water has hidden.
  color = mix(color, sky_color(ray), haze(length(away)) * (1.0 - exp(-water.absorption * body.x * water.spacing)));
  fragment_color = vec4(color, 1.0) * facing.w;
}
