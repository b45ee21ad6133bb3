#include "obj_materials.hpp"

#include <sstream>

namespace gimbal::render::detail {
namespace {

std::string unquoted(std::string_view name) {
  return std::string(name.size() > 1 && name.starts_with('"') && name.ends_with('"') ? name.substr(1, name.size() - 2)
                                                                                     : name);
}

/// One line may name several libraries, and a name may hold spaces.
std::vector<std::string> libraries_in(std::string_view line) {
  std::vector<std::string> names;
  const std::string lower = ascii_lower(line);
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(lower.find(".mtl ", start), line.size()) + 4;
    names.push_back(unquoted(trimmed(line.substr(start, end - start))));
    start = end;
  }
  return names;
}

/// Blender writes a normal map under the keyword of a height map. It is told by its blue.
bool is_normal_map(const Image& image) {
  std::int64_t excess = 0;
  for (std::size_t i = 0; i < image.pixels.size(); i += 4) excess += image.pixels[i + 2] - image.pixels[i] - 48;
  return excess > 0;
}

/// The mask is its own alpha, if it uses that, and else its red.
void cut_out(Image& image, const Image& mask) {
  bool has_alpha = false;
  for (std::size_t i = 3; i < mask.pixels.size(); i += 4) has_alpha = has_alpha || mask.pixels[i] < 255;
  for (std::size_t y = 0; y < image.height; ++y)
    for (std::size_t x = 0; x < image.width; ++x) {
      const std::size_t nearest = y * mask.height / image.height * mask.width + x * mask.width / image.width;
      image.pixels[4 * (y * image.width + x) + 3] = mask.pixels[4 * nearest + (has_alpha ? 3 : 0)];
    }
}

}  // namespace

ObjMaterials::ObjMaterials(const PlainObj& obj, Draft& draft) : draft_(draft) {
  std::set<std::string> read;
  bool all_found = !obj.libraries.empty();
  for (const std::string& line : obj.libraries)
    for (const std::string& name : libraries_in(line)) {
      std::optional<std::string> path = draft.find_file(name);
      all_found = all_found && path;
      if (!path) {
        // The two are often renamed together.
        path = draft.find_file(utf8_text(draft.path.stem()) + ".mtl");
        draft.warn(
            fmt::format("the file '{}' is missing{}", name, path ? ", so the one of the model's name is read" : ""));
      }
      if (!path || !read.insert(*path).second) continue;

      std::istringstream text(plain_mtl(without_mark(read_whole(*path)), draft));
      std::string warning, error;
      if (text.peek() != EOF) tinyobj::LoadMtl(&numbers_, &materials_, &text, &warning, &error);
    }

  std::map<std::string, int> in_any_case;
  for (const auto& [name, number] : numbers_) in_any_case.emplace(ascii_lower(name), number);
  for (std::string name : obj.materials) {
    if (const auto found = in_any_case.find(ascii_lower(name)); found != in_any_case.end()) {
      numbers_.emplace(name, found->second);
    } else if (all_found && !numbers_.contains(std::string(unnamed_material)) && name != "(null)" &&
               name != unnamed_material) {
      std::ranges::replace(name, '\x1f', ' ');
      draft.warn(fmt::format("the material '{}' is in no library", name));
    }
  }
}

bool ObjMaterials::operator()(const std::string& /*library*/, std::vector<tinyobj::material_t>* materials,
                              std::map<std::string, int>* numbers, std::string* /*warning*/, std::string* /*error*/) {
  *materials = materials_;
  *numbers = numbers_;
  return true;
}

std::uint32_t ObjMaterials::index_of(int number, const Mesh& mesh) {
  const auto unnamed = numbers_.find(std::string(unnamed_material));
  if (number < 0 && unnamed == numbers_.end()) return draft_.stand_in(mesh);
  if (number < 0) number = unnamed->second;

  const auto [known, fresh] = indices_.try_emplace(number, static_cast<std::uint32_t>(draft_.model.materials.size()));
  if (fresh) draft_.model.materials.push_back(convert(materials_.at(number)));
  return known->second;
}

std::uint32_t ObjMaterials::texture(const std::string& name, const tinyobj::texture_option_t& how, bool srgb,
                                    UvMap& map, const std::string& alpha_name) {
  if (name.empty()) return Model::none;
  // An OBJ file counts v upwards.
  map = {.scale = {how.scale[0], how.scale[1]},
         .offset = {how.origin_offset[0], 1 - how.scale[1] - how.origin_offset[1]}};
  TextureOptions options{srgb};
  if (how.clamp) options.sampler.wrap_u = options.sampler.wrap_v = hal::Wrap::clamp;

  const bool masked = !alpha_name.empty() && alpha_name != name;
  return draft_.texture(masked ? name + ", " + alpha_name : name, options, [&] {
    Image image = draft_.load_picture(unquoted(name));
    if (masked) cut_out(image, draft_.load_picture(unquoted(alpha_name)));
    require(srgb || is_normal_map(image), "it is a height map, and only normal maps are drawn");
    return image;
  });
}

Model::TexturedMaterial ObjMaterials::convert(const tinyobj::material_t& source) {
  Model::TexturedMaterial surface{{.color = {source.diffuse[0], source.diffuse[1], source.diffuse[2]},
                                   .metallic = source.metallic,
                                   .emissive = {source.emission[0], source.emission[1], source.emission[2]}}};
  Material& material = surface.material;
  surface.color_texture =
      texture(source.diffuse_texname, source.diffuse_texopt, true, material.color_uvs, source.alpha_texname);
  if (surface.color_texture == Model::none)
    surface.color_texture = texture(source.diffuse_texname, source.diffuse_texopt, true, material.color_uvs);
  surface.emissive_texture = texture(source.emissive_texname, source.emissive_texopt, true, material.emissive_uvs);
  const bool by_bump = source.normal_texname.empty();
  const tinyobj::texture_option_t& bumps = by_bump ? source.bump_texopt : source.normal_texopt;
  surface.normal_texture =
      texture(by_bump ? source.bump_texname : source.normal_texname, bumps, false, material.normal_uvs);
  material.normal_scale = bumps.bump_multiplier;

  if (source.diffuse[0] < 0) material.color = surface.color_texture == Model::none ? Color{0.6F, 0.6F, 0.6F} : Color{};
  if (surface.emissive_texture != Model::none && material.emissive == Color{0, 0, 0}) material.emissive = {};
  draft_.finish_old_material(surface, source.shininess, source.dissolve);
  if (source.roughness >= 0) material.roughness = source.roughness;
  return surface;
}

}  // namespace gimbal::render::detail
