#include "hierarchy.hpp"
#include "import.hpp"

namespace gimbal::render {
namespace detail {
namespace {

bool is_gltf(std::string_view file, std::string_view type) {
  return file.starts_with("glTF") || type == ".gltf" || type == ".glb" ||
         (trimmed(file).starts_with('{') && file.find('\0') == std::string_view::npos);
}

/// By its name, or else by a vertex among its first lines.
bool is_obj(std::string_view file, std::string_view type) {
  return type == ".obj" || (file.find('\0') == std::string_view::npos &&
                            (file.starts_with("v ") || file.substr(0, 4096).find("\nv ") != std::string_view::npos));
}

/// Each mesh is measured once, however many parts show it.
void check_extent(const Model& model) {
  std::vector<Bounds> boxes(model.meshes.size());
  for (std::size_t i = 0; i < boxes.size(); ++i)
    for (const Vec3 point : model.meshes[i].positions) boxes[i].add(point);

  const std::vector<Mat4> nodes = rest_matrices(model);
  for (std::size_t i = 0; i < nodes.size(); ++i)
    require(is_finite(nodes[i] * Vec3{1, 1, 1}), "the place of node '{}' is not finite", model.nodes[i].name);

  Bounds whole;
  for (const Model::Part& part : model.parts) {
    if (boxes[part.mesh].empty()) continue;
    whole.add(nodes[part.node] * boxes[part.mesh].lower);
    whole.add(nodes[part.node] * boxes[part.mesh].upper);
  }
  require(!whole.empty(), "it has no geometry");
  require(is_finite(whole.size()), "its size is not finite");
}

Model import_file(const std::string& path) {
  Draft draft(path);
  const std::string type = ascii_lower(utf8_text(draft.path.extension()));
  std::string file = without_mark(read_whole(path));

  const bool gltf = is_gltf(file, type);
  if (!gltf && is_obj(file, type))
    read_obj(file, draft);
  else if (!gltf || !read_gltf(file, draft))
    read_with_assimp(std::move(file), draft);

  check_model(draft.model);
  check_extent(draft.model);
  return std::move(draft.model);
}

}  // namespace
}  // namespace detail

Model load_model(const std::string& path) {
  const auto failure = [&](ErrorCode code, const std::string& cause) {
    return Error(code, fmt::format("cannot read the model '{}': {}", path, cause));
  };
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(utf8_path(path), error);
  if (error) throw failure(ErrorCode::io, error.message());
  if (bytes == 0) throw failure(ErrorCode::bad_file, "the file is empty");
  if (bytes > detail::max_model_bytes) throw failure(ErrorCode::limit_exceeded, "it is over the limit of 2 GiB");
  try {
    return detail::import_file(path);
  } catch (const std::bad_alloc&) {
    throw failure(ErrorCode::out_of_memory, "there is not enough memory for what it declares");
  } catch (const std::exception& cause) {
    throw failure(ErrorCode::bad_file, cause.what());
  }
}

}  // namespace gimbal::render
