#pragma once

#include <gimbal/render/model.hpp>
#include <gimbal/support/paths.hpp>

#include <set>
#include <tuple>

struct aiScene;

namespace gimbal::render::detail {

/// A file as Assimp has read it.
struct Imported {
  const aiScene& scene;
  std::filesystem::path folder;
  bool gltf = false;  ///< Which states what other formats leave to habit: sidedness, alpha and linear colours.
  bool stl = false;
};

/// What a file says that Assimp drops.
struct Survey {
  bool declares_faces = false;
  /// The clip, the node's name and the path of each glTF channel that moves in steps.
  std::set<std::tuple<std::size_t, std::string, std::string>> steps;
};
/// Throws on a glTF or PLY file that would hang Assimp or overflow its stack.
Survey survey(std::string_view file);
bool is_text_ply(std::string_view file);

/// Adds each material at its own index, with the textures that they use.
void import_materials(const Imported& file, Model& model);
/// Whether Assimp made the material up, for a file that gives none.
bool is_stand_in(const Imported& file, unsigned material);
/// The set of texture coordinates that a material's colour reads.
unsigned uv_set_of(const Imported& file, unsigned material);

}  // namespace gimbal::render::detail
