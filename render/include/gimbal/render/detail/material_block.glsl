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
} material;

// White where the Material has none.
layout(binding = 4) uniform sampler2D color_texture;
layout(binding = 5) uniform sampler2D normal_texture;
layout(binding = 6) uniform sampler2D metallic_roughness_texture;
layout(binding = 7) uniform sampler2D emissive_texture;
layout(binding = 8) uniform sampler2D occlusion_texture;

const uint gimbal_pattern_grid = 1u, gimbal_pattern_checker = 2u, gimbal_pattern_octants = 3u;
const uint gimbal_unlit = 1u, gimbal_blended = 2u, gimbal_normal_mapped = 4u, gimbal_no_normals = 8u,
           gimbal_not_triangles = 16u, gimbal_color_is_encoded = 32u, gimbal_emissive_is_encoded = 64u;

bool gimbal_has(uint flag) { return (material.flags & flag) != 0u; }
