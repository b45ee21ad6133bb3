// A Material as shaders see it. Include material.glsl instead.

layout(std140, binding = 1) uniform Material {
  vec4 parameters[4];
  vec4 color;
  vec3 emissive;
  float roughness;
  float metallic;
  float normal_scale;
  float alpha_cutoff;  // Negative if nothing is cut out.
  float pattern_size;
  float bevel;
  uint pattern;
  uint flags;
  float occlusion_strength;
  vec4 uv_turns[5];   // For each texture, the columns of a matrix.
  vec4 uv_shifts[5];  // z is 1 for the second set.
} material;

const uint gimbal_pattern_grid = 1u, gimbal_pattern_checker = 2u, gimbal_pattern_octants = 3u;
const uint gimbal_unlit = 1u, gimbal_blended = 2u, gimbal_normal_mapped = 4u, gimbal_no_normals = 8u,
           gimbal_not_triangles = 16u, gimbal_color_is_encoded = 32u, gimbal_emissive_is_encoded = 64u;

bool gimbal_has(uint flag) { return (material.flags & flag) != 0u; }

// Where a texture is read, given both sets of coordinates.
vec2 gimbal_mapped_uv(int map, vec4 sets) {
  vec2 uv = material.uv_shifts[map].z > 0.0 ? sets.zw : sets.xy;
  return material.uv_turns[map].xy * uv.x + material.uv_turns[map].zw * uv.y + material.uv_shifts[map].xy;
}
