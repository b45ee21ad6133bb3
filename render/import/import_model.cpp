#include <assimp/MemoryIOWrapper.h>
#include <assimp/commonMetaData.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <assimp/IOSystem.hpp>
#include <gimbal/support/files.hpp>

#include <assimp/Importer.hpp>
#include <map>

#include "checks.hpp"
#include "geometry.hpp"
#include "hierarchy.hpp"
#include "import.hpp"

namespace gimbal::render {
namespace detail {
namespace {

constexpr std::uintmax_t max_model_bytes = std::uintmax_t{2} << 30;

std::string_view as_text(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
std::string_view without_mark(std::string_view text) { return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0); }

Vec3 convert(const aiVector3D& v) { return {v.x, v.y, v.z}; }
Quat convert(const aiQuaternion& q) { return mix(Quat{q.x, q.y, q.z, q.w}, {}, 0); }
Mat4 convert(const aiMatrix4x4& m) {
  return {{m.a1, m.b1, m.c1, 0, m.a2, m.b2, m.c2, 0, m.a3, m.b3, m.c3, 0, m.a4, m.b4, m.c4, 1}};
}

Color vertex_color(const aiColor4D& color, bool linear) {
  if (linear) return {color.r, color.g, color.b, color.a};
  const auto byte = [](float v) {
    return static_cast<std::uint32_t>(std::lround(v > 0 ? std::min(v, 1.0F) * 255 : 0));
  };
  return rgb(byte(color.r) << 16 | byte(color.g) << 8 | byte(color.b), color.a);
}

/// Keeps each vertex's four strongest joints. One that has none follows the joint after the bones.
std::vector<JointWeights> convert_skin(const aiMesh& source) {
  require(source.mNumBones < 65535, "a mesh has {} joints; the limit is 65534", source.mNumBones);
  std::vector<JointWeights> skin(source.mNumVertices, {.weights = {}});
  for (unsigned bone = 0; bone < source.mNumBones; ++bone) {
    for (const aiVertexWeight& pull : std::span(source.mBones[bone]->mWeights, source.mBones[bone]->mNumWeights)) {
      auto& [joints, weights] = skin.at(pull.mVertexId);
      const auto weakest = std::min_element(weights.begin(), weights.end()) - weights.begin();
      if (!(pull.mWeight > weights[weakest])) continue;
      weights[weakest] = pull.mWeight;
      joints[weakest] = static_cast<std::uint16_t>(bone);
    }
  }

  for (JointWeights& vertex : skin) {
    const float sum = vertex.weights[0] + vertex.weights[1] + vertex.weights[2] + vertex.weights[3];
    for (float& weight : vertex.weights) weight /= sum;
    if (sum == 0) vertex = {{static_cast<std::uint16_t>(source.mNumBones)}};
  }
  return skin;
}

Mesh convert_mesh(const Imported& file, const aiMesh& source) {
  Mesh mesh;
  const unsigned uv_set =
      source.HasTextureCoords(uv_set_of(file, source.mMaterialIndex)) ? uv_set_of(file, source.mMaterialIndex) : 0;
  for (unsigned i = 0; i < source.mNumVertices; ++i) {
    mesh.positions.push_back(convert(source.mVertices[i]));
    // An STL's normals are its faces' own, when they are right at all.
    if (source.HasNormals() && !file.stl) mesh.normals.push_back(normalize(convert(source.mNormals[i])));
    if (source.HasTextureCoords(uv_set))
      mesh.uvs.push_back({source.mTextureCoords[uv_set][i].x, 1 - source.mTextureCoords[uv_set][i].y});
    if (source.HasVertexColors(0)) mesh.colors.push_back(vertex_color(source.mColors[0][i], file.gltf));
  }

  const unsigned corners = source.mFaces[0].mNumIndices;
  mesh.topology = corners == 1 ? Topology::points : corners == 2 ? Topology::lines : Topology::triangles;
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces))
    mesh.indices.insert(mesh.indices.end(), face.mIndices, face.mIndices + face.mNumIndices);
  if (source.HasBones()) mesh.skin = convert_skin(source);
  check_mesh(mesh);

  const auto unusable = [&](std::uint32_t i) { return !(length(mesh.normals[i]) > 0.5F); };
  if (!mesh.normals.empty() && std::any_of(mesh.indices.begin(), mesh.indices.end(), unusable)) mesh.normals = {};
  return mesh;
}

/// FBX states its up axis, which older versions of Assimp leave to the caller.
Quat upright(const aiScene& scene) {
  int axis = 1, sign = 1;
  if (scene.mMetaData == nullptr || !scene.mRootNode->mTransformation.IsIdentity()) return {};
  scene.mMetaData->Get("UpAxis", axis);
  scene.mMetaData->Get("UpAxisSign", sign);
  const float quarter = std::copysign(std::acos(0.0F), static_cast<float>(sign));
  return axis == 2 ? axis_angle({1, 0, 0}, -quarter) : axis == 0 ? axis_angle({0, 0, 1}, quarter) : Quat{};
}

/// Makes each value last until the next key.
template <class T> void hold_keys(std::vector<Model::Key<T>>& keys) {
  std::vector<Model::Key<T>> held;
  for (const Model::Key<T>& key : keys) {
    if (!held.empty()) held.push_back({key.time, held.back().value});
    held.push_back(key);
  }
  keys = std::move(held);
}

class ModelBuilder {
public:
  ModelBuilder(const Imported& file, const Survey& survey) : file_(file), survey_(survey) {}

  Model build() {
    const aiScene& scene = file_.scene;
    import_materials(file_, model_);
    // For parts with no material of their own: clay, or white under the colours of their vertices.
    model_.materials.push_back({.material = {.color = rgb(0xd08a5e), .double_sided = true}, .stands_in = true});
    model_.materials.push_back({{.double_sided = true}});
    for (const aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes))
      model_.meshes.push_back(convert_mesh(file_, *mesh));
    add_nodes();
    for (const aiAnimation* clip : std::span(scene.mAnimations, scene.mNumAnimations)) add_clip(*clip);

    const Bounds bounds = model_.bounds();
    require(!bounds.empty(), "it has no geometry");
    require(is_finite(bounds.size()), "its size is not finite");
    return std::move(model_);
  }

private:
  void add_nodes() {
    std::vector<std::pair<const aiNode*, std::uint32_t>> order{{file_.scene.mRootNode, Model::none}};
    for (std::uint32_t i = 0; i < order.size(); ++i) {
      const auto [node, parent] = order[i];
      const Decomposed local = decompose(convert(node->mTransformation));
      model_.nodes.push_back({node->mName.C_Str(), parent, local.pose, local.scale});
      if (local.sheared)
        model_.warnings.push_back(fmt::format("the shear of node '{}' is left out", node->mName.C_Str()));
      node_named_.emplace(node->mName.C_Str(), i);
      for (const aiNode* child : std::span(node->mChildren, node->mNumChildren)) order.emplace_back(child, i);
    }

    model_.nodes[0].pose = Pose{.rotation = upright(file_.scene)} * model_.nodes[0].pose;
    for (std::uint32_t i = 0; i < order.size(); ++i)
      for (const unsigned mesh : std::span(order[i].first->mMeshes, order[i].first->mNumMeshes)) add_part(i, mesh);
  }

  void add_part(std::uint32_t node, unsigned mesh) {
    const aiMesh& source = *file_.scene.mMeshes[mesh];
    Model::Part& part = model_.parts.emplace_back(Model::Part{mesh, source.mMaterialIndex, node});
    if (is_stand_in(file_, part.material))
      part.material = file_.scene.mNumMaterials + (source.HasVertexColors(0) ? 1 : 0);
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
      const auto found = node_named_.find(bone->mName.C_Str());
      if (found != node_named_.end())
        part.joints.push_back({found->second, convert(bone->mOffsetMatrix)});
      else
        part.joints.push_back({node});
    }

    if (source.HasBones()) part.joints.push_back({node});
    if (source.mNumAnimMeshes > 0)
      model_.warnings.push_back(fmt::format("the morph targets of '{}' are left out", source.mName.C_Str()));
  }

  void add_clip(const aiAnimation& source) {
    const double rate = source.mTicksPerSecond > 0 ? source.mTicksPerSecond : 25;
    Model::Clip& clip =
        model_.clips.emplace_back(Model::Clip{source.mName.C_Str(), static_cast<float>(source.mDuration / rate)});
    const auto copy = [rate](const auto* keys, unsigned count, auto& to) {
      for (const auto& key : std::span(keys, count))
        to.push_back({static_cast<float>(key.mTime / rate), convert(key.mValue)});
    };
    for (const aiNodeAnim* track : std::span(source.mChannels, source.mNumChannels)) {
      const auto found = node_named_.find(track->mNodeName.C_Str());
      if (found == node_named_.end()) continue;
      Model::Channel& channel = clip.channels.emplace_back(Model::Channel{found->second});
      copy(track->mPositionKeys, track->mNumPositionKeys, channel.positions);
      copy(track->mRotationKeys, track->mNumRotationKeys, channel.rotations);
      copy(track->mScalingKeys, track->mNumScalingKeys, channel.scales);
      const auto steps = [&](const char* path) {
        return survey_.steps.contains({model_.clips.size() - 1, found->first, path});
      };
      if (steps("translation")) hold_keys(channel.positions);
      if (steps("rotation")) hold_keys(channel.rotations);
      if (steps("scale")) hold_keys(channel.scales);
    }
  }

  const Imported& file_;
  const Survey& survey_;
  Model model_;
  std::map<std::string, std::uint32_t> node_named_;
};

/// Hands Assimp its files without the byte order mark that would cost a text format its first line, and notes those
/// that are missing, which Assimp passes over in silence.
class ModelFiles : public Assimp::IOSystem {
public:
  bool Exists(const char* path) const override { return gimbal::detail::file_exists(path); }
  char getOsSeparator() const override { return static_cast<char>(std::filesystem::path::preferred_separator); }
  void Close(Assimp::IOStream* file) override { delete file; }

  Assimp::IOStream* Open(const char* path, const char* /*mode*/) override {
    const std::vector<std::byte>* bytes = nullptr;
    try {
      bytes = &read(path);
    } catch (const Error&) {
      missing.push_back(utf8_text(utf8_path(path).filename()));
      return nullptr;
    }

    const std::string_view content =
        std::string_view(path).ends_with(".bin") ? as_text(*bytes) : without_mark(as_text(*bytes));
    return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(content.data()), content.size());
  }

  const std::vector<std::byte>& read(const std::string& path) {
    const auto known = files_.find(path);
    if (known != files_.end()) return known->second;
    std::vector<std::byte> bytes = gimbal::detail::read_file(path, max_model_bytes);
    // Assimp loses the last element of a PLY file whose last line has no end.
    if (is_text_ply(without_mark(as_text(bytes))) && as_text(bytes).back() != '\n') bytes.push_back(std::byte{'\n'});
    return files_.emplace(path, std::move(bytes)).first->second;
  }

  std::vector<std::string> missing;

private:
  std::map<std::string, std::vector<std::byte>> files_;
};

/// Assimp reads point clouds, but its own checks refuse a mesh without faces.
void give_points_faces(const aiScene& scene, const Survey& survey) {
  for (aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    if (mesh->mNumFaces > 0 || mesh->mNumVertices == 0) continue;
    require(!survey.declares_faces, "its faces are missing, so it may be cut short");
    delete[] std::exchange(mesh->mFaces, new aiFace[mesh->mNumVertices]);
    mesh->mNumFaces = mesh->mNumVertices;
    mesh->mPrimitiveTypes = aiPrimitiveType_POINT;
    for (unsigned i = 0; i < mesh->mNumFaces; ++i) {
      mesh->mFaces[i].mNumIndices = 1;
      mesh->mFaces[i].mIndices = new unsigned[1]{i};
    }
  }
}

Model import_file(const std::string& path) {
  Assimp::Importer importer;
  auto* files = new ModelFiles;
  importer.SetIOHandler(files);  // The importer owns it.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);

  const Survey found = survey(without_mark(as_text(files->read(path))));
  const auto checked = [&](const aiScene* scene) {
    require(scene != nullptr && scene->mRootNode != nullptr,
            "it is damaged, or not glTF, FBX, OBJ, STL, PLY or Collada. {}", importer.GetErrorString());
    return scene;
  };
  give_points_faces(*checked(importer.ReadFile(path, 0)), found);
  checked(importer.ApplyPostProcessing(aiProcess_ValidateDataStructure));

  const aiScene* scene = checked(
      importer.ApplyPostProcessing(aiProcess_Triangulate | aiProcess_SortByPType | aiProcess_TransformUVCoords));
  aiString format;
  if (scene->mMetaData != nullptr) scene->mMetaData->Get(AI_METADATA_SOURCE_FORMAT, format);

  const std::string_view importer_name = format.C_Str();
  const Imported file{*scene, std::filesystem::absolute(utf8_path(path)).parent_path(),
                      importer_name.starts_with("glTF2"), importer_name.starts_with("Stereolithography")};
  Model model = ModelBuilder(file, found).build();

  // Any later ones are Assimp's guesses at the first.
  if (!files->missing.empty())
    model.warnings.push_back(fmt::format("the file '{}' is missing", files->missing.front()));
  return model;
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
  } catch (const std::exception& cause) {
    throw failure(ErrorCode::bad_file, cause.what());
  }
}

}  // namespace gimbal::render
