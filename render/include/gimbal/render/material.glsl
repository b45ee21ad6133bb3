// For a material's fragment shader. Ours is `void main() { write_surface(material_surface()); }`.

#include <gimbal/render/lighting.glsl>
#include <gimbal/render/detail/material_block.glsl>

// White where the Material has none.
layout(binding = 4) uniform sampler2D color_texture;
layout(binding = 5) uniform sampler2D normal_texture;
layout(binding = 6) uniform sampler2D metallic_roughness_texture;
layout(binding = 7) uniform sampler2D emissive_texture;
layout(binding = 8) uniform sampler2D occlusion_texture;

layout(location = 0) in vec2 vertex_uv;
layout(location = 1) in vec4 vertex_color;  // The instance's times the vertex's.
layout(location = 2) in vec3 world_position;
layout(location = 3) in vec3 world_normal;
layout(location = 4) in vec3 local_position;  // Scaled, but not posed.
layout(location = 5) flat in vec4 gimbal_box_corner;  // w is negative on a mirrored instance.
layout(location = 6) flat in vec4 gimbal_instance_rotation;
layout(location = 7) in vec4 gimbal_uv_sets;
layout(location = 0) out vec4 fragment_color;

// The mean of a square wave of +1 and -1 over a pixel's footprint.
vec2 gimbal_filtered_wave(vec2 p, vec2 width) {
  return 2.0 * (abs(fract((p - 0.5 * width) * 0.5) - 0.5) - abs(fract((p + 0.5 * width) * 0.5) - 0.5)) / width;
}

// The share of a pixel's footprint that lines at the whole numbers cover.
float gimbal_filtered_lines(vec2 p, vec2 width, float thickness) {
  vec2 high = p + 0.5 * (width + thickness);
  vec2 low = high - width;
  vec2 cover = ((floor(high) - floor(low)) * thickness + min(fract(high), thickness) - min(fract(low), thickness)) / width;
  return cover.x + cover.y - cover.x * cover.y;
}

float gimbal_floor_shade() {
  vec2 p = world_position.xz / material.pattern_size;
  vec2 width = 1.2 * fwidth(p) + 1e-3;
  vec2 wave = gimbal_filtered_wave(p, width);
  float checker = 0.94 + 0.06 * wave.x * wave.y;
  float grid = 1.0 - 0.4 * gimbal_filtered_lines(p, width, 0.025);
  return material.pattern == gimbal_pattern_grid ? grid : material.pattern == gimbal_pattern_checker ? checker : 1.0;
}

float gimbal_octant_shade() {
  vec3 side = clamp(local_position / (fwidth(local_position) * 0.6 + 1e-9), -1.0, 1.0);
  return material.pattern == gimbal_pattern_octants ? 0.8 + 0.2 * side.x * side.y * side.z : 1.0;
}

// Bends the normal near a box's edges, and dims the seam so that boxes which touch stay apart to the eye.
void gimbal_round_edges(inout Surface s) {
  float radius = min(material.bevel, 0.2 * min(gimbal_box_corner.x, min(gimbal_box_corner.y, gimbal_box_corner.z)));
  vec3 beyond = max(abs(local_position) - gimbal_box_corner.xyz + radius, 0.0) / max(radius, 1e-9);
  float pixel = distance(s.position, frame.camera_position) * 2.0 * frame.tan_half_fov.y / frame.size.y;
  float strength = min(radius / pixel, 1.0);
  vec3 bent = gimbal_rotate(gimbal_instance_rotation, min(beyond, 1.0) * sign(local_position));
  s.normal = normalize(mix(s.normal, bent, strength));
  float edge = clamp(dot(beyond, beyond) - 1.0, 0.0, 1.0);
  s.color.rgb *= 1.0 - 0.3 * strength * edge;
  // A glint thinner than a pixel would break into dashes. On a flat face, rounding leaves `edge` just above 0.
  if (edge > 0.01 && radius > 0.0) s.roughness = max(s.roughness, 0.6 * min(2.0 * pixel / radius, 1.0));
}

// The tangents come from derivatives, so meshes need none, even while they deform.
vec3 gimbal_bumped_normal(vec3 n, vec2 uv) {
  vec3 bump = texture(normal_texture, uv).xyz * 2.0 - 1.0;
  vec2 uv_x = dFdx(uv);
  vec2 uv_y = dFdy(uv);
  vec3 p_x = dFdx(world_position);
  vec3 p_y = dFdy(world_position);
  float turn = sign(uv_x.x * uv_y.y - uv_y.x * uv_x.y);
  vec3 right = (p_x * uv_y.y - p_y * uv_x.y) * turn;
  vec3 up = (p_x * uv_y.x - p_y * uv_x.x) * turn;
  right -= n * dot(n, right);
  up -= n * dot(n, up);
  right *= inversesqrt(max(dot(right, right), 1e-36));
  up *= inversesqrt(max(dot(up, up), 1e-36));
  return normalize((right * bump.x + up * bump.y) * material.normal_scale + n * max(bump.z, 0.01));
}

void gimbal_apply_textures(inout Surface s) {
  vec4 color = texture(color_texture, vertex_uv);
  s.color *= vec4(gimbal_has(gimbal_color_is_encoded) ? from_srgb(color.rgb) : color.rgb, color.a);
#ifndef GIMBAL_DETAIL_COLOR_TEXTURE_ONLY
  vec3 glow = texture(emissive_texture, gimbal_mapped_uv(3, gimbal_uv_sets)).rgb;
  s.emissive *= gimbal_has(gimbal_emissive_is_encoded) ? from_srgb(glow) : glow;
  vec3 finish = texture(metallic_roughness_texture, gimbal_mapped_uv(2, gimbal_uv_sets)).rgb;
  s.roughness *= finish.g;
  s.metallic *= finish.b;
  s.occlusion = mix(1.0, texture(occlusion_texture, gimbal_mapped_uv(4, gimbal_uv_sets)).r, material.occlusion_strength);
  vec3 bumped = gimbal_bumped_normal(s.normal, gimbal_mapped_uv(1, gimbal_uv_sets));
  if (gimbal_has(gimbal_normal_mapped)) s.normal = bumped;
#endif
}

vec3 gimbal_surface_normal() {
  vec3 to_camera = frame.camera_position - world_position;
  vec3 n = gl_FrontFacing == (gimbal_box_corner.w > 0.0) ? world_normal : -world_normal;
  if (gimbal_has(gimbal_not_triangles)) n = gimbal_has(gimbal_no_normals) ? to_camera : world_normal;
  vec3 face = cross(dFdx(world_position), dFdy(world_position));
  if (gimbal_has(gimbal_no_normals) && !gimbal_has(gimbal_not_triangles)) n = dot(face, to_camera) < 0.0 ? -face : face;
  return dot(n, n) > 1e-36 ? normalize(n) : normalize(to_camera);
}

// The surface as the Material describes it.
Surface material_surface() {
  vec3 n = gimbal_surface_normal();
  Surface s = Surface(world_position, n, n, material.color * vertex_color, material.roughness, material.metallic,
                      material.emissive, 1.0);
#ifndef GIMBAL_DETAIL_NO_FLOOR
  s.color.rgb *= gimbal_floor_shade();
#endif
#ifndef GIMBAL_DETAIL_FLOOR_ONLY
  s.color.rgb *= gimbal_octant_shade();
  gimbal_round_edges(s);
#endif
#ifndef GIMBAL_DETAIL_NO_TEXTURES
  gimbal_apply_textures(s);
#endif
  return s;
}

// Tests alpha, lights the surface and writes it.
void write_surface(Surface s) {
#ifndef GIMBAL_DETAIL_NO_TEXTURES
  if (s.color.a < material.alpha_cutoff) discard;
#endif
  if (!gimbal_has(gimbal_blended)) s.color.a = 1.0;
  vec4 lit = shade(s);
  if (gimbal_has(gimbal_unlit)) lit = vec4(s.color.rgb * s.color.a + s.emissive, 0.0);
  fragment_color = vec4(lit.rgb, gimbal_has(gimbal_blended) ? s.color.a : lit.a);
}
