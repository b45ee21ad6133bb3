// The look of water, from particles or from a mesh. The shader that includes this defines `caustic` first.

// Irregular cells, from -1 to 1.
float cells(vec3 p) {
  p += 0.9 * sin(p.yzx * 1.37 + p.zxy * 0.61);
  return dot(sin(p), cos(p.zxy * 1.13)) / 1.5;
}

// What is seen through the surface, after the water has taken its share and added its own glow.
vec3 transmitted(vec2 uv, vec3 position, float depth, vec3 ray, vec3 normal, float thickness, vec3 light) {
  float stretch = length(view_ray(uv));
  float gap = (scene_depth(uv) - depth) * stretch;
  if (gap <= 0.0) gap = thickness;
  // Only the picture is known, so a long way round would find things that are not under the water.
  float way = 0.6 / (1.0 / max(min(thickness, gap), 1e-9) + 1.0 / (0.12 * depth));
  vec2 bent = picture_uv(position + refract(ray, normal, 1.0 / water.refractive_index) * way);
  float bent_gap = (scene_depth(bent) - depth) * stretch;
  if (bent_gap > 0.0) gap = bent_gap;
  else bent = uv;
  float path = min(thickness, gap);

  // What lies in the water was also lit through it, and looks wet, since the surface turns some of its light back.
  float immersed = 1.0 - smoothstep(1.0, 2.5, gap / (thickness + water.spacing));
  vec3 seen = scene_position(bent);
  float drop = clamp(position.y - seen.y, 0.0, path) * immersed;
  vec3 behind = scene_color(bent);
  float sunlit = sun_visibility(seen - ray * (0.5 * water.spacing), frame.sun_direction);
  behind *= 1.0 + caustic(seen, drop) * sunlit * 0.6 * frame.sun_color.g / (1.0 + frame.sun_color.g);
  float trapped = immersed * (1.0 - 1.0 / (water.refractive_index * water.refractive_index));
  behind *= (1.0 - trapped) / (1.0 - trapped * min(behind, 1.0));
  return mix(water.deep_color * light, behind * exp(-water.absorption * drop), exp(-water.absorption * path));
}

// The sky along a direction, or whatever in the picture is in the way.
vec3 reflected(vec3 position, float depth, vec3 direction) {
  // One that points down would meet more water, and be sent up from there.
  direction.y = abs(direction.y);
  // Waves show by the features that they mirror. A gradient has none, so it is given sunlit clouds.
  float cloud = smoothstep(-0.1, 0.7, cells(vec3(direction.xz * (3.0 / (direction.y + 0.4)), 1.0)));
  vec3 color = sky_color(direction) + (frame.image_intensity < 0.0 ? cloud * frame.sun_color.ggg : vec3(0.0));
#ifndef GIMBAL_QUICK
  for (float i = 1.0; i <= 16.0; i += 1.0) {
    vec3 point = position + direction * (0.0012 * depth * i * i);
    vec2 at = picture_uv(point);
    float past = -(frame.view * vec4(point, 1.0)).z - scene_depth(at);
    if (at != clamp(at, 0.0, 1.0)) break;
    if (past > 0.0 && past < 0.005 * depth * (i + 2.0)) return mix(scene_color(at), color, smoothstep(11.0, 17.0, i));
  }
#endif
  return color;
}

// A point of the surface, this far along the view's axis, with this much water behind it.
vec3 shade_water(vec2 uv, float depth, vec3 normal, float thickness, float foam) {
  vec3 away = world_ray(uv) * depth;
  vec3 position = frame.camera_position + away;
  vec3 ray = normalize(away);
  float n_v = clamp(-dot(normal, ray), 1e-3, 1.0);
  float n_l = max(dot(normal, frame.sun_direction), 0.0);

  vec3 sun = frame.sun_color * sun_visibility(position, normal);
  vec3 light = sky_irradiance(normal) + sun * (0.3 + 0.7 * n_l);
  // Lamps give the water's glow a little of their light, and glint on it.
  Surface lamplit = plain_surface(position, normal, vec3(0.0), 0.16);
  vec3 lamps = gimbal_lamplight(lamplit, -ray, mix(water.deep_color, vec3(0.6), min(foam, 1.0)), vec3(0.02), 0.16);
  vec3 color = transmitted(uv, position, depth, ray, normal, thickness, light);
  if (foam > 0.0) foam *= 1.0 + 1.5 * (1.0 - foam) * cells(position * (3.4 / water.spacing));
  color = mix(color, light * vec3(0.62, 0.72, 0.8), 0.8 * smoothstep(0.1, 1.0, foam));

  float head_on = (water.refractive_index - 1.0) / (water.refractive_index + 1.0);
  vec3 h = normalize(frame.sun_direction - ray + 1e-6);
  vec2 grazing = 1.0 - min(vec2(n_v, -dot(ray, h)), 1.0);
  vec2 fresnel = mix(vec2(head_on * head_on), vec2(1.0), grazing * grazing * grazing * grazing * grazing);
  color = mix(color, reflected(position, depth, reflect(ray, normal)), fresnel.x);
  // The sun's own glint, and the sheen of the bright sky around it.
  float n_h = max(dot(normal, h), 0.0);
  color += lamps + sun * min(fresnel.y * (highlight(n_h, n_v, n_l, 0.16) + highlight(n_h, n_v, n_l, 0.45)), 5.0);

  // What lies behind has its haze already, so this adds only the share that the water has hidden.
  return mix(color, sky_color(ray), haze(length(away)) * (1.0 - exp(-water.absorption * thickness)));
}
