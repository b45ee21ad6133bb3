#include <assimp/BaseImporter.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/commonMetaData.h>
#include <assimp/importerdesc.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>
#include <gimbal/support/files.hpp>

#include "assimp_file.hpp"
#include "hierarchy.hpp"

namespace gimbal::render::detail {
namespace {

Vec3 convert(const aiVector3D& v) { return {v.x, v.y, v.z}; }
Quat convert(const aiQuaternion& q) { return mix(Quat{q.x, q.y, q.z, q.w}, {}, 0); }
Mat4 convert(const aiMatrix4x4& m) {
  return {{m.a1, m.b1, m.c1, 0, m.a2, m.b2, m.c2, 0, m.a3, m.b3, m.c3, 0, m.a4, m.b4, m.c4, 1}};
}

/// A vertex that has no bone follows the joint after the bones.
std::vector<JointWeights> convert_skin(const aiMesh& source) {
  require(source.mNumBones < 65535, "a mesh has {} joints; the limit is 65534", source.mNumBones);
  std::vector<JointWeights> skin(source.mNumVertices, {.weights = {}});
  for (unsigned bone = 0; bone < source.mNumBones; ++bone)
    for (const aiVertexWeight& pull : std::span(source.mBones[bone]->mWeights, source.mBones[bone]->mNumWeights))
      add_pull(skin.at(pull.mVertexId), static_cast<std::uint16_t>(bone), pull.mWeight);
  for (JointWeights& vertex : skin) finish_pulls(vertex, static_cast<std::uint16_t>(source.mNumBones));
  return skin;
}

Mesh convert_mesh(const aiMesh& source, bool with_normals) {
  Mesh mesh;
  for (unsigned i = 0; i < source.mNumVertices; ++i) {
    const auto uv = [&](unsigned set) {
      return Vec2{source.mTextureCoords[set][i].x, 1 - source.mTextureCoords[set][i].y};
    };
    mesh.positions.push_back(convert(source.mVertices[i]));
    if (source.HasNormals() && with_normals) mesh.normals.push_back(convert(source.mNormals[i]));
    if (source.HasTextureCoords(0)) mesh.uvs.push_back(uv(0));
    if (source.HasTextureCoords(1)) mesh.second_uvs.push_back(uv(1));
    if (const aiColor4D* colors = source.mColors[0])
      mesh.colors.push_back(from_srgb({colors[i].r, colors[i].g, colors[i].b, colors[i].a}));
  }

  const unsigned corners = source.mFaces[0].mNumIndices;
  mesh.topology = corners == 1 ? Topology::points : corners == 2 ? Topology::lines : Topology::triangles;
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces))
    mesh.indices.insert(mesh.indices.end(), face.mIndices, face.mIndices + face.mNumIndices);
  if (source.HasBones()) mesh.skin = convert_skin(source);
  return mesh;
}

/// Assimp gives the whole shape, where a morph is the change.
Model::Morph convert_morph(const aiMesh& source, const aiAnimMesh& shape) {
  Model::Morph morph{shape.mName.C_Str()};
  for (unsigned i = 0; i < std::min(source.mNumVertices, shape.mNumVertices) && shape.HasPositions(); ++i) {
    const bool turns = source.HasNormals() && shape.HasNormals();
    const Model::Shift shift{i, convert(shape.mVertices[i] - source.mVertices[i]),
                             turns ? convert(shape.mNormals[i] - source.mNormals[i]) : Vec3{}};
    if (shift.position != Vec3{} && is_finite(shift.position + shift.normal)) morph.shifts.push_back(shift);
  }
  return morph;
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

class AssimpSceneReader {
public:
  AssimpSceneReader(const aiScene& scene, Draft& draft) : scene_(scene), draft_(draft), model_(draft.model) {}

  void read() {
    aiString stated;
    if (scene_.mMetaData != nullptr) scene_.mMetaData->Get(AI_METADATA_SOURCE_FORMAT, stated);
    const std::string format = stated.C_Str();
    const auto is = [&](const char* word) { return format.find(word) != std::string::npos; };
    if (!is("FBX") && !is("Collada") && !is("Stereolithography") && !is("Stanford") && !is("glTF"))
      draft_.warn(fmt::format("it was read by Assimp's {}, which may miss parts or not notice a file that is cut short",
                              format));

    // An STL's normals are its faces' own, when they are right at all.
    const bool with_normals = !is("Stereolithography");
    read_assimp_materials(scene_, draft_);
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes)) {
      const std::uint32_t index = draft_.add_mesh(convert_mesh(*mesh, with_normals));
      for (const aiAnimMesh* shape : std::span(mesh->mAnimMeshes, mesh->mNumAnimMeshes)) {
        model_.morphs.resize(index + std::size_t{1});
        model_.morphs[index].push_back(convert_morph(*mesh, *shape));
      }
    }
    add_nodes();
    for (const aiAnimation* clip : std::span(scene_.mAnimations, scene_.mNumAnimations)) add_clip(*clip);
  }

private:
  void add_nodes() {
    std::vector<std::pair<const aiNode*, std::uint32_t>> order{{scene_.mRootNode, Model::none}};
    for (std::uint32_t i = 0; i < order.size(); ++i) {
      const auto [node, parent] = order[i];
      const Decomposed local = decompose(convert(node->mTransformation));
      model_.nodes.push_back({node->mName.C_Str(), parent, local.pose, local.scale});
      if (local.sheared) draft_.warn(fmt::format("the shear of node '{}' is left out", node->mName.C_Str()));
      node_named_.emplace(node->mName.C_Str(), i);
      for (const aiNode* child : std::span(node->mChildren, node->mNumChildren)) order.emplace_back(child, i);
    }

    model_.nodes[0].pose = Pose{.rotation = upright(scene_)} * model_.nodes[0].pose;
    for (std::uint32_t i = 0; i < order.size(); ++i)
      for (const unsigned mesh : std::span(order[i].first->mMeshes, order[i].first->mNumMeshes)) add_part(i, mesh);
  }

  /// Assimp's bones and clips know a node only by its name.
  std::uint32_t node_named(const aiString& name) {
    const auto [first, end] = node_named_.equal_range(name.C_Str());
    if (first == end) return Model::none;
    if (std::next(first) != end)
      draft_.warn(fmt::format("several nodes are named '{}', and only the first is moved", name.C_Str()));
    return first->second;
  }

  void add_part(std::uint32_t node, unsigned mesh) {
    const aiMesh& source = *scene_.mMeshes[mesh];
    Model::Part& part = model_.parts.emplace_back(Model::Part{mesh, source.mMaterialIndex, node});
    if (is_stand_in(scene_, part.material)) part.material = draft_.stand_in(model_.meshes[mesh]);
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
      const std::uint32_t found = node_named(bone->mName);
      part.joints.push_back(found == Model::none ? Model::Joint{node}
                                                 : Model::Joint{found, convert(bone->mOffsetMatrix)});
    }
    if (source.HasBones()) part.joints.push_back({node});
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
      const std::uint32_t node = node_named(track->mNodeName);
      if (node == Model::none) continue;
      Model::Channel& channel = clip.channels.emplace_back(Model::Channel{node});
      copy(track->mPositionKeys, track->mNumPositionKeys, channel.positions);
      copy(track->mRotationKeys, track->mNumRotationKeys, channel.rotations);
      copy(track->mScalingKeys, track->mNumScalingKeys, channel.scales);
    }
    if (source.mNumMorphMeshChannels > 0)
      draft_.warn("what its clips do to morph targets is left out; glTF keeps that");
  }

  const aiScene& scene_;
  Draft& draft_;
  Model& model_;
  std::multimap<std::string, std::uint32_t> node_named_;
};

/// Hands Assimp the model as it was tidied, and notes the other files that are missing, which it passes over in
/// silence.
class ModelFiles : public Assimp::IOSystem {
public:
  ModelFiles(const std::string& path, std::string bytes) { files_.emplace(path, std::move(bytes)); }

  bool Exists(const char* path) const override { return files_.contains(path) || gimbal::detail::file_exists(path); }
  char getOsSeparator() const override { return static_cast<char>(std::filesystem::path::preferred_separator); }
  void Close(Assimp::IOStream* file) override { delete file; }

  Assimp::IOStream* Open(const char* path, const char* /*mode*/) override {
    try {
      if (!files_.contains(path)) files_.emplace(path, read_whole(path));
    } catch (const Error&) {
      missing.push_back(utf8_text(utf8_path(path).filename()));
      return nullptr;
    }
    const std::string& bytes = files_.at(path);
    return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }

  std::vector<std::string> missing;

private:
  std::map<std::string, std::string> files_;
};

/// Assimp reads point clouds, but its own checks refuse a mesh without faces.
void give_points_faces(const aiScene& scene, bool declares_faces) {
  for (aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    if (mesh->mNumFaces > 0 || mesh->mNumVertices == 0) continue;
    require(!declares_faces, "its faces are missing, so it may be cut short");
    delete[] std::exchange(mesh->mFaces, new aiFace[mesh->mNumVertices]);
    mesh->mNumFaces = mesh->mNumVertices;
    mesh->mPrimitiveTypes = aiPrimitiveType_POINT;
    for (unsigned i = 0; i < mesh->mNumFaces; ++i) {
      mesh->mFaces[i].mNumIndices = 1;
      mesh->mFaces[i].mIndices = new unsigned[1]{i};
    }
  }
}

/// Assimp's readers for these crash or hang on a file that is cut short.
void remove_unsafe_readers(Assimp::Importer& importer, const std::string& extension) {
  for (const std::string type : {"cob", "csm", "lws", "md5mesh", "mdl", "ogex", "smd"})
    for (std::size_t i = importer.GetImporterCount(); i-- > 0;) {
      const std::string types = fmt::format(" {} ", importer.GetImporterInfo(i)->mFileExtensions);
      if (types.find(' ' + type + ' ') == std::string::npos) continue;
      require(extension.empty() || types.find(' ' + extension.substr(1) + ' ') == std::string::npos,
              "{} files are not read; export it as glTF, FBX, OBJ, STL, PLY or Collada", extension);
      const std::unique_ptr<Assimp::BaseImporter> reader(importer.GetImporter(i));
      importer.UnregisterLoader(reader.get());
    }
}

}  // namespace

void read_with_assimp(std::string file, Draft& draft) {
  const std::string extension = ascii_lower(utf8_text(draft.path.extension()));
  Tidied tidied = tidy_for_assimp(std::move(file), extension);
  const std::string path = utf8_text(draft.path) + tidied.type;
  Assimp::Importer importer;
  remove_unsafe_readers(importer, extension);
  auto* files = new ModelFiles(path, std::move(tidied.bytes));
  importer.SetIOHandler(files);  // The importer owns it.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);

  const auto checked = [&](const aiScene* scene) {
    require(scene != nullptr && scene->mRootNode != nullptr,
            "it is damaged, or not glTF, FBX, OBJ, STL, PLY or Collada. {}", importer.GetErrorString());
    return scene;
  };
  give_points_faces(*checked(importer.ReadFile(path, 0)), tidied.declares_faces);
  checked(importer.ApplyPostProcessing(aiProcess_ValidateDataStructure));

  const aiScene* scene = checked(
      importer.ApplyPostProcessing(aiProcess_Triangulate | aiProcess_SortByPType | aiProcess_TransformUVCoords));
  AssimpSceneReader(*scene, draft).read();

  // Any later ones are Assimp's guesses at the first.
  if (!files->missing.empty()) draft.warn(fmt::format("the file '{}' is missing", files->missing.front()));
}

}  // namespace gimbal::render::detail
