// Sky, shadows, lamps and the shading of a surface, in linear light and the world's space. For fragment shaders.
// A software driver pays for both sides of every branch, so GIMBAL_QUICK leaves out sky images and the wide filter.

#include <gimbal/render/frame.glsl>

layout(binding = 13) uniform sampler2DArrayShadow gimbal_shadow_map;
// Level 0 is the panorama. Those from frame.first_blurred_level are for a roughness of 0.2, 0.4 and so on.
layout(binding = 14) uniform sampler2D gimbal_sky_image;

// The middle of a panorama lies along -z.
vec2 gimbal_panorama_uv(vec3 direction) {
  return vec2(0.5 + atan(direction.x, 1e-9 - direction.z) / (2.0 * pi), acos(clamp(direction.y, -1.0, 1.0)) / pi);
}

vec3 gimbal_sky_gradient(float height) {
  float low = 1.0 - max(height, 0.0);
  low *= low;
  low *= low;
  return mix(frame.zenith, frame.horizon, low * low);
}

// The background along a unit direction, without the sun's disc.
vec3 sky_color(vec3 direction) {
#ifndef GIMBAL_QUICK
  if (frame.image_intensity >= 0.0)
    return textureLod(gimbal_sky_image, gimbal_panorama_uv(direction), 0.0).rgb * frame.image_intensity;
#endif
  float below = min(direction.y, 0.0);
  return mix(gimbal_sky_gradient(direction.y), frame.ground, below * below);
}

// What a white matt surface reflects of the sky.
vec3 sky_irradiance(vec3 n) {
  vec3 sum = frame.irradiance[0].rgb + (frame.irradiance[1].rgb + frame.irradiance[2].rgb * n.y) * n.y;
#ifndef GIMBAL_QUICK
  sum += (frame.irradiance[3].rgb + frame.irradiance[4].rgb * n.y + frame.irradiance[5].rgb * n.z) * n.x;
  sum += (frame.irradiance[6].rgb + frame.irradiance[7].rgb * n.y) * n.z;
  sum += frame.irradiance[8].rgb * (n.x * n.x - n.z * n.z);
#endif
  return max(sum, 0.0);
}

// The sky along a unit direction, as a surface of this roughness blurs it.
vec3 sky_reflection(vec3 direction, float roughness) {
#ifndef GIMBAL_QUICK
  if (frame.image_intensity >= 0.0) {
    vec2 uv = gimbal_panorama_uv(direction);
    vec3 blurred = textureLod(gimbal_sky_image, uv, frame.first_blurred_level + max(roughness * 5.0 - 1.0, 0.0)).rgb;
    vec3 sharp = textureLod(gimbal_sky_image, uv, 0.0).rgb;
    return mix(sharp, blurred, smoothstep(0.04, 0.2, roughness)) * frame.image_intensity;
  }
#endif
  float spread = roughness * roughness;
  float edge = 0.02 + 2.0 * spread;
  vec3 sharp = mix(frame.ground, gimbal_sky_gradient(direction.y), smoothstep(-edge, edge, direction.y));
  return mix(sharp, sky_irradiance(direction), min(2.0 * spread, 1.0));
}

// A cubic B-spline over 4 x 4 texels from four bilinear taps. Each tap's depth follows the receiver's slope.
float gimbal_shadow_filter(vec2 texel, float layer, float depth, vec2 slope) {
  vec2 corner = floor(texel - 0.5) + 0.5;
  vec2 f = texel - corner;
  vec2 g = 1.0 - f;
  vec2 inner_low = 2.0 / 3.0 - f * f * (1.0 - 0.5 * f);
  vec2 outer_high = f * f * f / 6.0;
  vec2 low_weight = g * g * g / 6.0 + inner_low;
  vec2 low = corner - 1.0 + inner_low / low_weight;
  vec2 high = corner + 1.0 + outer_high / (1.0 - low_weight);
  vec4 rise = (vec4(low, high) - texel.xyxy) * slope.xyxy;
  vec4 uv = vec4(low, high) / frame.shadow_size;
  vec4 lit = vec4(texture(gimbal_shadow_map, vec4(uv.xy, layer, depth + rise.x + rise.y)),
                  texture(gimbal_shadow_map, vec4(uv.zy, layer, depth + rise.z + rise.y)),
                  texture(gimbal_shadow_map, vec4(uv.xw, layer, depth + rise.x + rise.w)),
                  texture(gimbal_shadow_map, vec4(uv.zw, layer, depth + rise.z + rise.w)));
  vec2 rows = mix(lit.yw, lit.xz, low_weight.x);
  return mix(rows.y, rows.x, low_weight.y);
}

// `point` and `normal` are in the sun's view.
float gimbal_cascade_visibility(vec4 cascade, float layer, vec3 point, vec3 normal) {
  vec3 lifted = point + normal * vec3(1.0, 1.0, frame.shadow_depth_scale) * (1.2 * cascade.w);
  vec2 texel = ((lifted.xy - cascade.xy) * cascade.z * vec2(0.5, -0.5) + 0.5) * frame.shadow_size;
  vec2 slope = normal.xy * vec2(1.0, -1.0) / max(-normal.z, 0.3) * (cascade.w * frame.shadow_depth_scale);
#ifndef GIMBAL_QUICK
  if (frame.soft_shadows > 0.0) {
    float sum = 0.0;
    for (int i = 0; i < 9; ++i) {
      vec2 offset = vec2(float(i % 3 - 1), float(i / 3 - 1)) * 1.4;
      sum += gimbal_shadow_filter(texel + offset, layer, lifted.z + dot(offset, slope), slope);
    }
    return sum / 9.0;
  }
#endif
  return gimbal_shadow_filter(texel, layer, lifted.z, slope);
}

// 0 at a cascade's centre and 1 at its edge.
float gimbal_cascade_reach(vec4 cascade, vec3 point) {
  vec2 away = abs(point.xy - cascade.xy);
  return max(away.x, away.y) * cascade.z;
}

// 1 in sunlight and 0 in shadow.
float sun_visibility(vec3 position, vec3 normal) {
#ifdef GIMBAL_DETAIL_NO_SHADOWS
  return 1.0;
#endif
  vec3 point = (frame.sun_view * vec4(position, 1.0)).xyz;
  vec3 turned = mat3(frame.sun_view) * normal / vec3(1.0, 1.0, frame.shadow_depth_scale);
  // Unused cascades repeat the last.
  vec4 cascade = frame.cascades[3];
  vec4 next = cascade;
  float layer = 3.0;
  const float usable = 0.97;
  if (gimbal_cascade_reach(frame.cascades[2], point) < usable)
    next = cascade, cascade = frame.cascades[2], layer = 2.0;
  if (gimbal_cascade_reach(frame.cascades[1], point) < usable)
    next = frame.cascades[2], cascade = frame.cascades[1], layer = 1.0;
  if (gimbal_cascade_reach(frame.cascades[0], point) < usable)
    next = frame.cascades[1], cascade = frame.cascades[0], layer = 0.0;
  float lit = gimbal_cascade_visibility(cascade, layer, point, turned);
  float fade = smoothstep(0.85, usable, gimbal_cascade_reach(cascade, point));
  bool last = layer + 1.0 >= frame.cascade_count;
#ifndef GIMBAL_QUICK
  if (!last && fade > 0.0 && gimbal_cascade_reach(next, point) < usable)
    lit = mix(lit, gimbal_cascade_visibility(next, layer + 1.0, point, turned), fade);
#endif
  if (frame.cascade_count == 0.0 || point.z > 1.0) return 1.0;
  return last ? mix(lit, 1.0, fade) : lit;
}

// How much of the sky's colour covers a point this far from the camera.
float haze(float range) { return 1.0 - exp2(-max(range - frame.haze_start, 0.0) * frame.haze_density); }

// It may grow, so start from plain_surface or material_surface.
struct Surface {
  vec3 position;
  vec3 normal;
  vec3 shadow_normal;  // The normal before any bumps.
  vec4 color;
  float roughness;
  float metallic;
  vec3 emissive;
  float occlusion;
};

Surface plain_surface(vec3 position, vec3 normal, vec3 color, float roughness) {
  return Surface(position, normal, normal, vec4(color, 1.0), roughness, 0.0, vec3(0.0), 1.0);
}

// GGX with a correlated Smith term, times pi and the cosine.
float highlight(float n_h, float n_v, float n_l, float roughness) {
  float a = roughness * roughness;
  float d = a / (n_h * n_h * (a * a - 1.0) + 1.0);
  vec2 masked = sqrt(mix(vec2(n_v * n_v, n_l * n_l), vec2(1.0), a * a));
  return d * d * 0.5 * n_l / dot(masked, vec2(n_l, n_v));
}

// What a surface sends towards `v` of a light of strength 1 from `l`. `facing` is what it mirrors head on.
vec3 gimbal_reflected(vec3 normal, vec3 v, vec3 l, vec3 diffuse, vec3 facing, float roughness) {
  float n_l = max(dot(normal, l), 0.0);
  vec3 h = normalize(v + l + 1e-6);
  float grazing = 1.0 - min(dot(v, h), 1.0);
  grazing *= grazing * grazing * grazing * grazing;
  float peak = highlight(max(dot(normal, h), 0.0), max(dot(normal, v), 1e-3), n_l, roughness);
  // An unbounded glint would sparkle from frame to frame, and outweigh the other samples of its pixel.
  return diffuse * (1.0 - facing) * n_l + min(mix(facing, vec3(1.0), grazing) * peak, 6.0);
}

#include <gimbal/render/detail/lamps.glsl>

// Sun, lamps, sky and haze on a surface, premultiplied by its alpha. The result's alpha is the share of sky light in it.
vec4 shade(Surface s) {
  vec3 v = frame.camera_position - s.position;
  float range = length(v);
  v /= range;
  float roughness = clamp(s.roughness, 0.045, 1.0);
  float n_v = max(dot(s.normal, v), 1e-3);
  vec3 facing = mix(vec3(0.04), s.color.rgb, s.metallic);
  vec3 diffuse = s.color.rgb * ((1.0 - s.metallic) * s.color.a);

  float grazing = 1.0 - min(n_v, 1.0);
  grazing *= grazing * grazing * grazing * grazing;
  float gloss = 1.0 - roughness;
  vec3 mirrored = facing + max(gloss * gloss - facing, 0.0) * grazing;
  vec3 ambient = diffuse * (1.0 - mirrored) * sky_irradiance(s.normal);
  ambient += mirrored * sky_reflection(reflect(-v, s.normal), roughness);
  ambient *= s.occlusion;

  vec3 direct = gimbal_reflected(s.normal, v, frame.sun_direction, diffuse, facing, roughness) * frame.sun_color *
                sun_visibility(s.position, s.shadow_normal);
  direct += gimbal_lamplight(s, v, diffuse, facing, roughness);

  float clear = 1.0 - haze(range);
  vec3 total = (ambient + direct + s.emissive) * clear + sky_color(-v) * ((1.0 - clear) * s.color.a);
  return vec4(total, dot(ambient, vec3(clear)) / (dot(total, vec3(1.0)) + 1e-5));
}
