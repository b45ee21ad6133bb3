#pragma once

#include <tiny_gltf.h>

#include <deque>

#include "import.hpp"

namespace gimbal::render::detail {

/// An element of one of a file's lists, by an index that the file gave.
template <class T> const T& item(const std::vector<T>& list, std::int64_t index, const char* noun) {
  require(index >= 0 && static_cast<std::size_t>(index) < list.size(), "it names {} {}, but has only {}", noun, index,
          list.size());
  return list[static_cast<std::size_t>(index)];
}

/// A member of an extension's object, or null.
const tinygltf::Value& member(const tinygltf::Value& object, const char* key);
const tinygltf::Value& member(const tinygltf::ExtensionMap& extensions, const char* name);
double number_or(const tinygltf::Value& value, double otherwise);
/// A count, an offset or an index, or `otherwise` if there is none.
std::int64_t whole_or(const tinygltf::Value& value, std::int64_t otherwise);
/// Exactly as many numbers as `otherwise`, which stands in if there are none.
template <std::size_t N>
std::array<float, N> floats_or(const std::vector<double>& given, std::array<float, N> otherwise, const char* noun) {
  require(given.empty() || given.size() == N, "a {} has {} numbers, and not {}", noun, given.size(), N);
  for (std::size_t i = 0; i < given.size(); ++i) {
    otherwise[i] = static_cast<float>(given[i]);
    require(std::isfinite(otherwise[i]), "a {} is not finite", noun);
  }
  return otherwise;
}
std::vector<double> numbers_in(const tinygltf::Value& array);

/// The elements of an accessor, read where they lie. Whatever their type, they come as numbers.
struct Elements {
  /// One number of an element, from 0 to 1 or -1 to 1 if it is a normalised integer.
  double at(std::size_t element, std::size_t part = 0) const;
  float real(std::size_t element, std::size_t part = 0) const { return static_cast<float>(at(element, part)); }
  Vec3 vec3(std::size_t element) const { return {real(element, 0), real(element, 1), real(element, 2)}; }
  Quat quat(std::size_t element) const {
    return {real(element, 0), real(element, 1), real(element, 2), real(element, 3)};
  }

  std::size_t count = 0;
  std::size_t width = 0;  ///< The numbers in an element.
  int type = TINYGLTF_COMPONENT_TYPE_FLOAT;
  bool normalized = false;
  std::string_view bytes;  ///< Empty for zeros.
  std::size_t stride = 0;
  std::vector<std::uint32_t> replaced;  ///< The elements that a sparse accessor takes from `replacements`, in order.
  std::string_view replacements;
};

/// A glTF 2 file as TinyGLTF parses it, with its buffers read and unpacked.
class GltfFile {
public:
  /// Empty for a file of glTF 1.
  static std::unique_ptr<GltfFile> open(std::string_view file, Draft& draft);

  /// Throws unless the accessor lies within its buffer, and its elements have from `least` to `most` numbers.
  const Elements& elements(std::int64_t accessor, std::size_t least, std::size_t most = 0);
  /// Puts what Draco holds for a primitive in the place of its accessors.
  void unpack_draco(const tinygltf::Primitive& primitive);
  /// The name of an image, for messages.
  std::string image_name(std::int64_t image) const;
  Image read_image(std::int64_t image);
  /// Counts values that are about to be stored, and throws once they are far more than the file's size could hold.
  void spend(std::uint64_t values);

  tinygltf::Model gltf;

private:
  /// Where a buffer or an image is.
  struct Source {
    std::string uri;
    std::int64_t view = -1;
    std::uint64_t length = 0;
  };

  explicit GltfFile(Draft& draft) : draft_(draft) {}
  void read_buffers(std::span<const Source> sources, std::string_view chunk);
  std::string_view view(std::int64_t index);
  std::string_view unpack_meshopt(const tinygltf::Value& packed);
  std::string_view range_of(std::int64_t buffer, std::uint64_t offset, std::uint64_t length) const;
  void read_sparse(const tinygltf::Accessor& accessor, Elements& elements);
  std::string_view keep(std::string bytes) { return owned_.emplace_back(std::move(bytes)); }

  Draft& draft_;
  std::vector<std::string_view> buffers_;
  std::vector<Source> images_;
  std::map<std::int64_t, std::string_view> views_;
  std::map<std::int64_t, Elements> elements_;
  std::deque<std::string> owned_;
  std::uint64_t budget_ = 0;
};

/// Adds each material at its own index, with the textures that they use.
void read_gltf_materials(GltfFile& file, Draft& draft);
/// Adds the mesh of a primitive with its morphs, and returns its index. One with no positions gives none.
std::uint32_t read_gltf_mesh(GltfFile& file, const tinygltf::Mesh& owner, const tinygltf::Primitive& primitive,
                             Draft& draft);
/// `node_at` has the model's index for each node of the file.
void read_gltf_clips(GltfFile& file, const std::vector<std::uint32_t>& node_at, Draft& draft);

}  // namespace gimbal::render::detail
