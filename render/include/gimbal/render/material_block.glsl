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

const uint pattern_grid = 1u, pattern_checker = 2u, pattern_octants = 3u;
const uint unlit = 1u, blended = 2u, normal_mapped = 4u, no_normals = 8u, not_triangles = 16u, color_is_encoded = 32u,
           emissive_is_encoded = 64u;

bool has(uint flag) { return (material.flags & flag) != 0u; }
