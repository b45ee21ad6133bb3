#pragma once

#include <gimbal/render/model.hpp>
#include <gimbal/support/paths.hpp>

#include <map>
#include <set>

#include "checks.hpp"

// What the readers of model files share. They throw on what is wrong with a file, and `load_model` adds its name.
namespace gimbal::render::detail {

inline constexpr std::uintmax_t max_model_bytes = std::uintmax_t{2} << 30;

/// A model in the making, and the folder of its file.
class Draft {
public:
  explicit Draft(const std::string& file) : path(std::filesystem::absolute(utf8_path(file))) {}

  /// Adds a warning, unless it has been given.
  void warn(std::string text);
  /// The file that the model means by a name. Models made on Windows use backslashes, any letter case, and often their
  /// author's folders.
  std::optional<std::string> find_file(std::string name);
  /// The picture in such a file. It throws if there is none.
  Image load_picture(const std::string& name);
  /// The index of a texture, which `read` gives the first time. If that throws an Error, there is a warning and no
  /// texture.
  std::uint32_t texture(const std::string& name, const TextureOptions& options, const std::function<Image()>& read);
  /// The material of a mesh that has none of its own: clay, or white under the colours of its vertices.
  std::uint32_t stand_in(const Mesh& mesh);
  /// Checks a mesh, mends normals that have no direction, and returns its index.
  std::uint32_t add_mesh(Mesh mesh);
  /// Sets what formats older than glTF leave to habit: roughness, sidedness and alpha.
  void finish_old_material(Model::TexturedMaterial& surface, float shininess, float opacity) const;

  const std::filesystem::path path;
  Model model;

private:
  using TextureKey = std::tuple<std::string, bool, bool, hal::Filter, hal::Wrap, hal::Wrap>;
  std::map<TextureKey, std::uint32_t> textures_;
  std::set<std::string> warned_;
  std::array<std::uint32_t, 2> stand_ins_{Model::none, Model::none};
  /// The files of each folder that was searched, by their names in lower case.
  std::map<std::filesystem::path, std::map<std::string, std::string>> listings_;
};

/// Returns false, having done nothing, for a file of glTF 1.
bool read_gltf(std::string_view file, Draft& draft);
void read_obj(std::string_view text, Draft& draft);
/// FBX, STL, PLY, Collada, and whatever else Assimp knows.
void read_with_assimp(std::string file, Draft& draft);

std::string read_whole(const std::string& path);
/// As UTF-8 with no byte order mark, if it starts with one. Anything else is left as it is.
std::string without_mark(std::string file);
std::string ascii_lower(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Removes the first line, and returns it without blanks at either end. Any of the three line ends will do.
std::string_view take_line(std::string_view& text);
/// Removes the first word and the blanks after it, and returns the word.
std::string_view take_word(std::string_view& line);
/// From channels of 0 to 1 in sRGB, as formats older than glTF give the colours of vertices.
Color from_srgb(Color color);
/// Keeps a vertex's four strongest joints.
void add_pull(JointWeights& vertex, std::uint16_t joint, float weight);
/// Makes the weights sum to 1. A vertex that has none follows `otherwise`.
void finish_pulls(JointWeights& vertex, std::uint16_t otherwise);

}  // namespace gimbal::render::detail
