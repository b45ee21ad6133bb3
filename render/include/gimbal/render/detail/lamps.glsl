// The scene's lights, for lighting.glsl. The view is cut into 128 columns, 128 rows and 128 slices of depth. Each of
// those has a bit for every lamp that reaches it, so a point need only try the lamps that all three of its own name.

#ifdef GIMBAL_DETAIL_NO_LAMPS
vec3 gimbal_lamplight(Surface s, vec3 v, vec3 diffuse, vec3 facing, float roughness) { return vec3(0.0); }
#else

// Line 0 has the rows of the shadow maps' matrices. Then come frame.lamp_words lines of bits, 24 to a channel, and then
// the lamps, three texels each.
layout(binding = 15) uniform sampler2D gimbal_lamps;

vec4 gimbal_lamp_texel(int x, int y) { return texelFetch(gimbal_lamps, ivec2(x, y), 0); }

// `maps` is the lamp's first map, plus a half if it has six. Four maps share a layer, after those of the sun.
float gimbal_lamp_visibility(float maps, vec3 from_lamp, vec3 normal) {
  int map = int(maps);
  float zoom = length(gimbal_lamp_texel(4 * map, 0).xyz);
  vec3 lifted = from_lamp + normal * (length(from_lamp) * 9.0 / (zoom * frame.shadow_size));
  vec3 size = abs(lifted);
  int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
  if (fract(maps) > 0.0) map += 2 * axis + (lifted[axis] < 0.0 ? 1 : 0);

  vec4 clip = vec4(lifted, 1.0) * mat4(gimbal_lamp_texel(4 * map, 0), gimbal_lamp_texel(4 * map + 1, 0),
                                       gimbal_lamp_texel(4 * map + 2, 0), gimbal_lamp_texel(4 * map + 3, 0));
  float side = floor(0.5 * frame.shadow_size);
  vec2 texel = clamp((clip.xy / clip.w * vec2(0.5, -0.5) + 0.5) * side, 2.0, side - 2.0);
  texel += vec2(float(map & 1), float((map >> 1) & 1)) * side;
  return gimbal_shadow_filter(texel, frame.cascade_count + float(map >> 2), min(clip.z / clip.w, 1.0), vec2(0.0));
}

// The strength of a lamp at a surface, and in `l` the way to it. It fades as glTF's punctual lights do.
vec3 gimbal_lamp_at(int lamp, Surface s, out vec3 l) {
  int x = (lamp & 127) * 3;
  int y = 1 + int(frame.lamp_words) + (lamp >> 7);
  vec4 place = gimbal_lamp_texel(x, y);
  vec4 light = gimbal_lamp_texel(x + 1, y);
  vec4 cone = gimbal_lamp_texel(x + 2, y);

  vec3 from_lamp = s.position - place.xyz;
  float square = dot(from_lamp, from_lamp) + 1e-6;
  l = from_lamp * -inversesqrt(square);
  float beam = clamp(cone.w - dot(l, cone.xyz), 0.0, 1.0);
  float reach = square * place.w;
  float strength = max(1.0 - reach * reach, 0.0) * beam * beam / square;
  if (light.w >= 0.0 && strength > 0.0) strength *= gimbal_lamp_visibility(light.w, from_lamp, s.shadow_normal);
  return light.rgb * strength;
}

// What a surface sends towards `v` of all the lamps.
vec3 gimbal_lamplight(Surface s, vec3 v, vec3 diffuse, vec3 facing, float roughness) {
  vec3 seen = (frame.view * vec4(s.position, 1.0)).xyz;
  float depth = max(-seen.z, frame.near_plane);
  vec3 cell = vec3(seen.xy / (depth * frame.tan_half_fov) * 64.0 + 64.0,
                   log2(depth) * frame.lamp_slicing.x + frame.lamp_slicing.y);
  ivec3 at = ivec3(clamp(cell, 0.0, 127.0)) + ivec3(0, 128, 256);

  vec3 sum = vec3(0.0);
  for (int word = 0; word < int(frame.lamp_words); ++word) {
    ivec4 near = ivec4(gimbal_lamp_texel(at.x, 1 + word)) & ivec4(gimbal_lamp_texel(at.y, 1 + word)) &
                 ivec4(gimbal_lamp_texel(at.z, 1 + word));
    int first = 96 * word;
    while ((near.x | near.y | near.z | near.w) != 0) {
      // These steps take the lowest bit of the first channel that has any.
      if ((near.x | near.y) == 0) near = ivec4(near.zw, 0, 0), first += 48;
      if (near.x == 0) near = ivec4(near.yzw, 0), first += 24;
      vec3 l;
      vec3 light = gimbal_lamp_at(first + findLSB(near.x), s, l);
      near.x &= near.x - 1;
      sum += light * gimbal_reflected(s.normal, v, l, diffuse, facing, roughness);
    }
  }
  return min(sum, 3e4);
}
#endif
