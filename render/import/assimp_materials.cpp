#include <assimp/scene.h>

#include "assimp_file.hpp"
#include "decode_image.hpp"

namespace gimbal::render::detail {
namespace {

Image read_texture(const aiScene& scene, const std::string& name, Draft& draft) {
  const aiTexture* embedded = scene.GetEmbeddedTexture(name.c_str());
  if (embedded == nullptr) return draft.load_picture(name);
  if (embedded->mHeight == 0)
    return decode_image({reinterpret_cast<const std::byte*>(embedded->pcData), embedded->mWidth}, name);
  Image image{embedded->mWidth, embedded->mHeight};
  for (const aiTexel& texel : std::span(embedded->pcData, std::size_t{image.width} * image.height))
    image.pixels.insert(image.pixels.end(), {texel.r, texel.g, texel.b, texel.a});
  return image;
}

hal::Wrap wrap_of(aiTextureMapMode mode) {
  return mode == aiTextureMapMode_Wrap     ? hal::Wrap::repeat
         : mode == aiTextureMapMode_Mirror ? hal::Wrap::mirror
                                           : hal::Wrap::clamp;
}

template <class T> T property(const aiMaterial& material, const char* key, unsigned type, unsigned index, T otherwise) {
  material.Get(key, type, index, otherwise);
  return otherwise;
}

/// The first of these types that the material has.
std::uint32_t texture_of(const aiScene& scene, const aiMaterial& source, std::initializer_list<aiTextureType> types,
                         UvMap& map, Draft& draft) {
  for (const aiTextureType type : types) {
    aiString name;
    unsigned set = 0;
    std::array<aiTextureMapMode, 3> wrap{};
    if (source.GetTexture(type, 0, &name, nullptr, &set, nullptr, nullptr, wrap.data()) != aiReturn_SUCCESS) continue;

    map.second_set = set == 1;
    TextureOptions options{type != aiTextureType_NORMALS};
    options.sampler.wrap_u = wrap_of(wrap[0]);
    options.sampler.wrap_v = wrap_of(wrap[1]);
    return draft.texture(name.C_Str(), options, [&] { return read_texture(scene, name.C_Str(), draft); });
  }
  return Model::none;
}

}  // namespace

void read_assimp_materials(const aiScene& scene, Draft& draft) {
  for (const aiMaterial* each : std::span(scene.mMaterials, scene.mNumMaterials)) {
    const aiMaterial& source = *each;
    const aiColor4D color = property(source, AI_MATKEY_COLOR_DIFFUSE, aiColor4D(0.7F, 0.7F, 0.7F, 1));
    const aiColor4D glow = property(source, AI_MATKEY_COLOR_EMISSIVE, aiColor4D());
    const float strength = property(source, AI_MATKEY_EMISSIVE_INTENSITY, 1.0F);
    Model::TexturedMaterial surface{{.color = {color.r, color.g, color.b},
                                     .metallic = property(source, AI_MATKEY_METALLIC_FACTOR, 0.0F),
                                     .emissive = {glow.r * strength, glow.g * strength, glow.b * strength}}};

    Material& material = surface.material;
    surface.color_texture =
        texture_of(scene, source, {aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE}, material.color_uvs, draft);
    surface.normal_texture = texture_of(scene, source, {aiTextureType_NORMALS}, material.normal_uvs, draft);
    surface.emissive_texture = texture_of(scene, source, {aiTextureType_EMISSIVE}, material.emissive_uvs, draft);
    draft.finish_old_material(surface, property(source, AI_MATKEY_SHININESS, 0.0F),
                              property(source, AI_MATKEY_OPACITY, 1.0F));
    material.roughness = property(source, AI_MATKEY_ROUGHNESS_FACTOR, material.roughness);
    draft.model.materials.push_back(surface);
  }
}

bool is_stand_in(const aiScene& scene, unsigned material) {
  const aiMaterial& source = *scene.mMaterials[material];
  const std::string name = source.GetName().C_Str();
  const aiColor4D color = property(source, AI_MATKEY_COLOR_DIFFUSE, aiColor4D());
  return (name == AI_DEFAULT_MATERIAL_NAME || (name.empty() && material + 1 == scene.mNumMaterials)) &&
         color.r == color.g && color.g == color.b && source.GetTextureCount(aiTextureType_DIFFUSE) == 0;
}

}  // namespace gimbal::render::detail
