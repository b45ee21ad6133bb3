#include "gltf_file.hpp"

namespace gimbal::render::detail {
namespace {

hal::Wrap wrap_of_gltf(int mode) {
  return mode == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE     ? hal::Wrap::clamp
         : mode == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? hal::Wrap::mirror
                                                         : hal::Wrap::repeat;
}

TextureOptions options_of(const tinygltf::Sampler& sampler, bool srgb) {
  TextureOptions options{srgb};
  if (sampler.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST) options.sampler = {hal::Filter::nearest};
  options.sampler.wrap_u = wrap_of_gltf(sampler.wrapS);
  options.sampler.wrap_v = wrap_of_gltf(sampler.wrapT);
  options.mipmaps =
      sampler.minFilter != TINYGLTF_TEXTURE_FILTER_NEAREST && sampler.minFilter != TINYGLTF_TEXTURE_FILTER_LINEAR;
  return options;
}

class GltfMaterialReader {
public:
  GltfMaterialReader(GltfFile& file, Draft& draft) : file_(file), draft_(draft) {}

  Model::TexturedMaterial read(const tinygltf::Material& source) {
    const tinygltf::PbrMetallicRoughness& pbr = source.pbrMetallicRoughness;
    const auto [red, green, blue, alpha] = floats_or<4>(pbr.baseColorFactor, {1, 1, 1, 1}, "colour");
    const auto glow = floats_or<3>(source.emissiveFactor, {}, "colour");
    const auto strength = static_cast<float>(
        number_or(member(member(source.extensions, "KHR_materials_emissive_strength"), "emissiveStrength"), 1));
    Model::TexturedMaterial surface{{.color = {red, green, blue, alpha},
                                     .roughness = static_cast<float>(pbr.roughnessFactor),
                                     .metallic = static_cast<float>(pbr.metallicFactor),
                                     .emissive = {glow[0] * strength, glow[1] * strength, glow[2] * strength},
                                     .normal_scale = static_cast<float>(source.normalTexture.scale),
                                     .alpha = source.alphaMode == "BLEND"  ? Alpha::blend
                                              : source.alphaMode == "MASK" ? Alpha::mask
                                                                           : Alpha::opaque,
                                     .alpha_cutoff = static_cast<float>(source.alphaCutoff),
                                     .double_sided = source.doubleSided,
                                     .unlit = source.extensions.contains("KHR_materials_unlit"),
                                     .occlusion_strength = static_cast<float>(source.occlusionTexture.strength)}};

    Material& material = surface.material;
    surface.color_texture = texture(pbr.baseColorTexture, true, material.color_uvs);
    if (material.unlit) {
      material.emissive = {0, 0, 0};
      return surface;
    }
    surface.metallic_roughness_texture = texture(pbr.metallicRoughnessTexture, false, material.metallic_roughness_uvs);
    surface.normal_texture = texture(source.normalTexture, false, material.normal_uvs);
    surface.emissive_texture = texture(source.emissiveTexture, true, material.emissive_uvs);
    surface.occlusion_texture = texture(source.occlusionTexture, false, material.occlusion_uvs);

    if (source.extensions.contains("KHR_materials_pbrSpecularGlossiness"))
      read_glossiness(member(source.extensions, "KHR_materials_pbrSpecularGlossiness"), surface);
    // Glass is at least seen through, though it bends no light.
    const double clear =
        number_or(member(member(source.extensions, "KHR_materials_transmission"), "transmissionFactor"), 0);
    if (clear > 0 && material.alpha == Alpha::opaque) {
      material.alpha = Alpha::blend;
      material.color.a = static_cast<float>(1 - 0.8 * std::min(clear, 1.0));
    }
    return surface;
  }

private:
  /// The older model of materials. One that mirrors much and scatters little is a metal.
  void read_glossiness(const tinygltf::Value& source, Model::TexturedMaterial& surface) {
    const auto diffuse = floats_or<4>(numbers_in(member(source, "diffuseFactor")), {1, 1, 1, 1}, "colour");
    const auto specular = floats_or<3>(numbers_in(member(source, "specularFactor")), {1, 1, 1}, "colour");
    const bool metal = std::max({diffuse[0], diffuse[1], diffuse[2]}) < 0.05F && std::ranges::max(specular) > 0.3F;
    Material& material = surface.material;
    material.color = metal ? Color{specular[0], specular[1], specular[2], diffuse[3]}
                           : Color{diffuse[0], diffuse[1], diffuse[2], diffuse[3]};
    material.metallic = metal ? 1 : 0;
    material.roughness = static_cast<float>(1 - number_or(member(source, "glossinessFactor"), 1));
    surface.metallic_roughness_texture = Model::none;

    const tinygltf::Value& picture = member(source, "diffuseTexture");
    surface.color_texture =
        texture(whole_or(member(picture, "index"), -1), whole_or(member(picture, "texCoord"), 0),
                member(member(picture, "extensions"), "KHR_texture_transform"), true, material.color_uvs);
    if (!source.Has("specularGlossinessTexture")) return;
    material.roughness = std::max(material.roughness, 0.5F);
    draft_.warn("the specular and glossiness textures of KHR_materials_pbrSpecularGlossiness are left out");
  }

  template <class Info> std::uint32_t texture(const Info& info, bool srgb, UvMap& map) {
    return texture(info.index, info.texCoord, member(info.extensions, "KHR_texture_transform"), srgb, map);
  }

  std::uint32_t texture(std::int64_t index, std::int64_t set, const tinygltf::Value& transform, bool srgb, UvMap& map) {
    if (index == -1) return Model::none;
    const tinygltf::Texture& source = item(file_.gltf.textures, index, "texture");
    set = whole_or(member(transform, "texCoord"), set);
    if (source.source < 0 || set > 1) {
      draft_.warn(
          fmt::format("texture {} is left out: {}", index,
                      set > 1 ? "only the first two sets of coordinates are read" : "it has no PNG or JPEG image"));
      return Model::none;
    }

    const auto scale = floats_or<2>(numbers_in(member(transform, "scale")), {1, 1}, "texture's scale");
    const auto offset = floats_or<2>(numbers_in(member(transform, "offset")), {}, "texture's offset");
    map = {set == 1,
           {scale[0], scale[1]},
           static_cast<float>(number_or(member(transform, "rotation"), 0)),
           {offset[0], offset[1]}};
    const TextureOptions options = options_of(
        source.sampler == -1 ? tinygltf::Sampler() : item(file_.gltf.samplers, source.sampler, "sampler"), srgb);
    return draft_.texture(file_.image_name(source.source), options, [&] { return file_.read_image(source.source); });
  }

  GltfFile& file_;
  Draft& draft_;
};

}  // namespace

void read_gltf_materials(GltfFile& file, Draft& draft) {
  GltfMaterialReader reader(file, draft);
  for (const tinygltf::Material& material : file.gltf.materials) draft.model.materials.push_back(reader.read(material));
}

}  // namespace gimbal::render::detail
