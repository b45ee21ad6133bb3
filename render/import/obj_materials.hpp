#pragma once

#include <tiny_obj_loader.h>

#include "obj_text.hpp"

namespace gimbal::render::detail {

/// The materials of all the libraries that an OBJ file names. They join the model when first used.
class ObjMaterials : public tinyobj::MaterialReader {
public:
  ObjMaterials(const PlainObj& obj, Draft& draft);

  /// Tells tinyobjloader the number of each name.
  bool operator()(const std::string& library, std::vector<tinyobj::material_t>* materials,
                  std::map<std::string, int>* numbers, std::string* warning, std::string* error) override;
  /// The model's index for one of those numbers, or for -1.
  std::uint32_t index_of(int number, const Mesh& mesh);

private:
  std::uint32_t texture(const std::string& name, const tinyobj::texture_option_t& how, bool srgb, UvMap& map,
                        const std::string& alpha_name = "");
  Model::TexturedMaterial convert(const tinyobj::material_t& source);

  Draft& draft_;
  std::vector<tinyobj::material_t> materials_;
  std::map<std::string, int> numbers_;
  std::map<int, std::uint32_t> indices_;
};

}  // namespace gimbal::render::detail
