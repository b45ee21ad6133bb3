#pragma once

#include <gimbal/hal/graphics.hpp>
#include <gimbal/hal/math.hpp>
#include <gimbal/hal/vectors.hpp>

namespace gimbal::render {

/// A texture of a Scene.
using TextureId = hal::Handle<struct SceneTextureTag>;

/// What a material's alpha means.
enum class Alpha : std::uint8_t {
  automatic,  ///< Blends if the material's colour has an alpha below 1, else is opaque.
  opaque,
  mask,   ///< Cuts out what is below `alpha_cutoff`.
  blend,  ///< Drawn from back to front, and casts no shadow.
};

/// Anti-aliased shading of the base colour that needs no texture.
enum class Pattern : std::uint8_t {
  none,
  grid,     ///< Lines on the world's x and z.
  checker,  ///< Tiles on the world's x and z.
  octants,  ///< Alternates across the mesh's own axes, which shows a ball rolling.
};

/// Where a texture is read: at one of the mesh's sets of coordinates, scaled, then turned, then moved.
struct UvMap {
  bool second_set = false;  ///< A mesh that has none gives its first.
  Vec2 scale{1, 1};
  float rotation = 0;  ///< In radians, which turn the picture clockwise about (0, 0).
  Vec2 offset;
  bool operator==(const UvMap&) const = default;
};

/// A metallic-roughness material, as glTF defines it. The colours of the instance and its vertices multiply `color`.
struct Material {
  Color color;
  float roughness = 0.5F;
  float metallic = 0;
  Color emissive{0, 0, 0};
  TextureId color_texture;
  TextureId normal_texture;
  TextureId metallic_roughness_texture;  ///< Roughness in green and metalness in blue.
  TextureId emissive_texture;
  TextureId occlusion_texture;  ///< In red.
  float normal_scale = 1;
  Alpha alpha = Alpha::automatic;
  float alpha_cutoff = 0.5F;
  bool double_sided = false;
  bool unlit = false;
  bool casts_shadow = true;
  Pattern pattern = Pattern::none;
  float pattern_size = 1;               ///< The side of a tile.
  const hal::Shader* shader = nullptr;  ///< Your own fragment shader, written on <gimbal/render/material.glsl>.
  std::array<float4, 4> parameters{};   ///< For `shader`.
  float occlusion_strength = 1;         ///< 0 ignores `occlusion_texture`.
  UvMap color_uvs;                      ///< The result is a shader's `vertex_uv`.
  UvMap normal_uvs;
  UvMap metallic_roughness_uvs;
  UvMap emissive_uvs;
  UvMap occlusion_uvs;
};

/// A pale tiled floor that casts no shadow.
Material ground_material();

}  // namespace gimbal::render
