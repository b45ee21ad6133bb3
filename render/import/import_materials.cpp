#include <assimp/GltfMaterial.h>
#include <assimp/scene.h>
#include <fmt/format.h>
#include <gimbal/support/fail.hpp>

#include <charconv>
#include <map>

#include "decode_image.hpp"
#include "import.hpp"

namespace gimbal::render::detail {

namespace {

namespace fs = std::filesystem;

std::string without_percent_escapes(const std::string& uri) {
  std::string text;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = uri.data() + i + 1;
    const bool escape =
        uri[i] == '%' && i + 2 < uri.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += escape ? static_cast<char>(byte) : uri[i];
    i += escape ? 2 : 0;
  }
  return text;
}

std::string ascii_lower(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

/// Models made on Windows name textures with backslashes, in any letter case, and often by their author's folders.
std::string find_texture(const Imported& file, std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  std::error_code ignored;
  const fs::path stated = file.folder / utf8_path(file.gltf ? without_percent_escapes(name) : name);
  for (const fs::path& path : {stated, file.folder / utf8_path(name)})
    if (fs::is_regular_file(path, ignored)) return utf8_text(path);

  const std::string wanted = ascii_lower(utf8_text(stated.filename()));
  for (const fs::path& folder : {stated.parent_path(), file.folder, file.folder / "textures"})
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
      if (entry.is_regular_file(ignored) && ascii_lower(utf8_text(entry.path().filename())) == wanted)
        return utf8_text(entry.path());
  fail(ErrorCode::io, "there is no file '{}'", utf8_text(stated));
}

Image read_texture(const Imported& file, const std::string& name) {
  const aiTexture* embedded = file.scene.GetEmbeddedTexture(name.c_str());
  if (embedded == nullptr) return load_image(find_texture(file, name));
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

/// An image that is clear everywhere has an unused alpha channel.
bool has_holes(const Image& image) {
  std::size_t clear = 0;
  for (std::size_t i = 3; i < image.pixels.size(); i += 4) clear += image.pixels[i] < 128 ? 1 : 0;
  return clear > 0 && clear < image.pixels.size() / 4;
}

class MaterialImporter {
public:
  MaterialImporter(const Imported& file, Model& model) : file_(file), model_(model) {}

  Model::TexturedMaterial convert(const aiMaterial& source) {
    Model::TexturedMaterial surface{
        .color_texture = texture(source, {aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE}, true),
        .normal_texture = texture(source, {aiTextureType_NORMALS}, false),
        .emissive_texture = texture(source, {aiTextureType_EMISSIVE}, true)};
    Material& material = surface.material;
    const aiColor4D color = property(source, AI_MATKEY_COLOR_DIFFUSE, aiColor4D(0.7F, 0.7F, 0.7F, 1));
    const aiColor4D glow = property(source, AI_MATKEY_COLOR_EMISSIVE, aiColor4D());
    const float strength = property(source, AI_MATKEY_EMISSIVE_INTENSITY, 1.0F);
    material.color = {color.r, color.g, color.b, color.a};
    material.emissive = {glow.r * strength, glow.g * strength, glow.b * strength};
    material.metallic = property(source, AI_MATKEY_METALLIC_FACTOR, 0.0F);
    if (file_.gltf)
      finish_gltf(source, surface);
    else
      finish_other(source, surface);
    return surface;
  }

private:
  void finish_gltf(const aiMaterial& source, Model::TexturedMaterial& surface) {
    Material& material = surface.material;
    surface.metallic_roughness_texture = texture(source, {aiTextureType_METALNESS, aiTextureType_UNKNOWN}, false);
    surface.occlusion_texture = texture(source, {aiTextureType_LIGHTMAP}, false);
    material.roughness = property(source, AI_MATKEY_ROUGHNESS_FACTOR, 1.0F);
    if (float gloss = 0; source.Get(AI_MATKEY_GLOSSINESS_FACTOR, gloss) == aiReturn_SUCCESS) {
      material.roughness = 1 - gloss;
      material.metallic = 0;
    }

    material.normal_scale = property(source, AI_MATKEY_GLTF_TEXTURE_SCALE(aiTextureType_NORMALS, 0), 1.0F);
    material.double_sided = property(source, AI_MATKEY_TWOSIDED, 0) != 0;
    material.unlit = property(source, AI_MATKEY_SHADING_MODEL, 0) == aiShadingMode_Unlit;
    const std::string mode = property(source, AI_MATKEY_GLTF_ALPHAMODE, aiString()).C_Str();
    material.alpha = mode == "BLEND" ? Alpha::blend : mode == "MASK" ? Alpha::mask : Alpha::opaque;
    material.alpha_cutoff = property(source, AI_MATKEY_GLTF_ALPHACUTOFF, 0.5F);
  }

  void finish_other(const aiMaterial& source, Model::TexturedMaterial& surface) const {
    Material& material = surface.material;
    const float shininess = std::max(property(source, AI_MATKEY_SHININESS, 0.0F), 10.0F);
    material.roughness = property(source, AI_MATKEY_ROUGHNESS_FACTOR, std::pow(2 / (shininess + 2), 0.25F));
    material.double_sided = true;

    // Exporters disagree on which way opacity runs, and nobody means a surface to be invisible.
    const float opacity = property(source, AI_MATKEY_OPACITY, 1.0F);
    material.color.a = opacity > 0 ? opacity : 1;
    if (surface.color_texture == Model::none) return;
    if (material.color.r + material.color.g + material.color.b == 0) material.color = {.a = material.color.a};
    if (material.color.a >= 1 && has_holes(model_.textures[surface.color_texture].image)) material.alpha = Alpha::mask;
  }

  /// The first of these types that the material has.
  std::uint32_t texture(const aiMaterial& source, std::initializer_list<aiTextureType> types, bool srgb) {
    for (const aiTextureType type : types) {
      aiString name;
      std::array<aiTextureMapMode, 3> wrap{};
      if (source.GetTexture(type, 0, &name, nullptr, nullptr, nullptr, nullptr, wrap.data()) != aiReturn_SUCCESS)
        continue;
      constexpr int gltf_nearest = 9728;
      const bool nearest = property(source, AI_MATKEY_GLTF_MAPPINGFILTER_MAG(type, 0), 0) == gltf_nearest;
      TextureOptions options{srgb};
      if (nearest) options.sampler = {hal::Filter::nearest};
      options.sampler.wrap_u = wrap_of(wrap[0]);
      options.sampler.wrap_v = wrap_of(wrap[1]);
      const auto [known, fresh] = known_.try_emplace({name.C_Str(), srgb, nearest, wrap[0], wrap[1]}, Model::none);
      if (fresh) known->second = add_texture(name.C_Str(), options);
      return known->second;
    }
    return Model::none;
  }

  std::uint32_t add_texture(const std::string& name, const TextureOptions& options) {
    try {
      model_.textures.push_back({read_texture(file_, name), options});
      return static_cast<std::uint32_t>(model_.textures.size() - 1);
    } catch (const Error& error) {
      model_.warnings.push_back(fmt::format("the texture '{}' is left out: {}", name, error.what()));
      return Model::none;
    }
  }

  const Imported& file_;
  Model& model_;
  std::map<std::tuple<std::string, bool, bool, int, int>, std::uint32_t> known_;
};

}  // namespace

void import_materials(const Imported& file, Model& model) {
  MaterialImporter importer(file, model);
  for (const aiMaterial* material : std::span(file.scene.mMaterials, file.scene.mNumMaterials))
    model.materials.push_back(importer.convert(*material));
}

bool is_stand_in(const Imported& file, unsigned material) {
  const aiMaterial& source = *file.scene.mMaterials[material];
  const std::string name = source.GetName().C_Str();
  const aiColor4D color = property(source, AI_MATKEY_COLOR_DIFFUSE, aiColor4D());
  return (name == AI_DEFAULT_MATERIAL_NAME || (name.empty() && material + 1 == file.scene.mNumMaterials)) &&
         color.r == color.g && color.g == color.b && source.GetTextureCount(aiTextureType_DIFFUSE) == 0;
}

unsigned uv_set_of(const Imported& file, unsigned material) {
  return property(*file.scene.mMaterials[material], AI_MATKEY_UVWSRC(aiTextureType_DIFFUSE, 0), 0U);
}

}  // namespace gimbal::render::detail
