#include "import.hpp"

namespace gimbal::render::detail {
namespace {

namespace fs = std::filesystem;

/// An image that is clear everywhere has an unused alpha channel.
bool has_holes(const Image& image) {
  std::size_t clear = 0;
  for (std::size_t i = 3; i < image.pixels.size(); i += 4) clear += image.pixels[i] < 128 ? 1 : 0;
  return clear > 0 && clear < image.pixels.size() / 4;
}

}  // namespace

void Draft::warn(std::string text) {
  if (warned_.insert(text).second) model.warnings.push_back(std::move(text));
}

std::optional<std::string> Draft::find_file(std::string name) {
  std::ranges::replace(name, '\\', '/');
  std::error_code ignored;
  const fs::path folder = path.parent_path();
  const fs::path stated = folder / utf8_path(name);
  if (fs::is_regular_file(stated, ignored)) return utf8_text(stated);

  const std::string wanted = ascii_lower(utf8_text(stated.filename()));
  for (const fs::path& place : {stated.parent_path(), folder, folder / "textures", folder / "Textures"}) {
    const auto [listing, fresh] = listings_.try_emplace(place);
    for (const fs::directory_entry& entry : fresh ? fs::directory_iterator(place, ignored) : fs::directory_iterator())
      if (entry.is_regular_file(ignored))
        listing->second.emplace(ascii_lower(utf8_text(entry.path().filename())), utf8_text(entry.path()));
    if (const auto found = listing->second.find(wanted); found != listing->second.end()) return found->second;
  }
  return std::nullopt;
}

Image Draft::load_picture(const std::string& name) {
  const std::optional<std::string> found = find_file(name);
  if (!found) fail(ErrorCode::io, "there is no such file in '{}'", utf8_text(path.parent_path()));
  return load_image(*found);
}

std::uint32_t Draft::texture(const std::string& name, const TextureOptions& options,
                             const std::function<Image()>& read) {
  const hal::SamplerDesc& sampler = options.sampler;
  const auto [known, fresh] = textures_.try_emplace(
      {name, options.srgb, options.mipmaps, sampler.filter, sampler.wrap_u, sampler.wrap_v}, Model::none);
  if (!fresh) return known->second;

  try {
    model.textures.push_back({read(), options});
    known->second = static_cast<std::uint32_t>(model.textures.size() - 1);
  } catch (const Error& error) {
    warn(fmt::format("the texture '{}' is left out: {}", name, error.what()));
  }
  return known->second;
}

std::uint32_t Draft::stand_in(const Mesh& mesh) {
  const bool clay = mesh.colors.empty();
  std::uint32_t& index = stand_ins_[clay ? 0 : 1];
  if (index != Model::none) return index;

  index = static_cast<std::uint32_t>(model.materials.size());
  model.materials.push_back(
      {.material = {.color = clay ? rgb(0xd08a5e) : Color{}, .double_sided = true}, .stands_in = clay});
  return index;
}

std::uint32_t Draft::add_mesh(Mesh mesh) {
  check_mesh(mesh);
  for (Vec3& normal : mesh.normals) normal = normalize(normal);
  const auto unusable = [&](std::uint32_t i) { return !(length(mesh.normals[i]) > 0.5F); };
  if (!mesh.normals.empty() && std::ranges::any_of(mesh.indices, unusable)) {
    if (mesh.topology != Topology::triangles || std::ranges::all_of(mesh.indices, unusable)) mesh.normals = {};
    const std::vector<Vec3> smooth = mesh.normals.empty() ? mesh.normals : smooth_normals(mesh.positions, mesh.indices);
    for (std::uint32_t i = 0; i < smooth.size(); ++i)
      if (unusable(i)) mesh.normals[i] = smooth[i];
  }

  model.meshes.push_back(std::move(mesh));
  return static_cast<std::uint32_t>(model.meshes.size() - 1);
}

void Draft::finish_old_material(Model::TexturedMaterial& surface, float shininess, float opacity) const {
  Material& material = surface.material;
  material.roughness = std::pow(2 / (std::max(shininess, 10.0F) + 2), 0.25F);
  material.double_sided = true;

  // Exporters disagree on which way opacity runs, and nobody means a surface to be invisible.
  material.color.a = opacity > 0 ? std::min(opacity, 1.0F) : 1;
  if (surface.color_texture == Model::none) return;
  if (material.color.r + material.color.g + material.color.b == 0) material.color = {.a = material.color.a};
  if (material.color.a >= 1 && has_holes(model.textures[surface.color_texture].image)) material.alpha = Alpha::mask;
}

Color from_srgb(Color color) {
  const auto byte = [](float v) {
    return static_cast<std::uint32_t>(std::lround(v > 0 ? std::min(v, 1.0F) * 255 : 0));
  };
  return rgb(byte(color.r) << 16 | byte(color.g) << 8 | byte(color.b), color.a);
}

void add_pull(JointWeights& vertex, std::uint16_t joint, float weight) {
  const auto weakest = std::ranges::min_element(vertex.weights) - vertex.weights.begin();
  if (!(weight > vertex.weights[weakest]) || !std::isfinite(weight)) return;
  vertex.weights[weakest] = weight;
  vertex.joints[weakest] = joint;
}

void finish_pulls(JointWeights& vertex, std::uint16_t otherwise) {
  const float sum = vertex.weights[0] + vertex.weights[1] + vertex.weights[2] + vertex.weights[3];
  for (float& weight : vertex.weights) weight /= sum;
  if (sum == 0) vertex = {{otherwise}};
}

}  // namespace gimbal::render::detail
