#pragma once

#include "import.hpp"

struct aiScene;

namespace gimbal::render::detail {

/// A file in the form that Assimp reads rightly, and what it says that Assimp drops.
struct Tidied {
  std::string bytes;
  std::string type;  ///< The extension that its contents call for, if they show that.
  bool declares_faces = false;
};

/// Throws on an STL or PLY file that is cut short, which Assimp would take as whole or hang on.
Tidied tidy_for_assimp(std::string file, std::string_view extension);

/// Adds each material at its own index, with the textures that they use.
void read_assimp_materials(const aiScene& scene, Draft& draft);
/// Whether Assimp made the material up, for a file that gives none.
bool is_stand_in(const aiScene& scene, unsigned material);

}  // namespace gimbal::render::detail
