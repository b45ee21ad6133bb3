#include <numeric>

#include "gltf_file.hpp"

namespace gimbal::render::detail {
namespace {

/// Strips, fans and loops become lists, as section 3.7.2.1 of the specification orders them.
void set_corners(Mesh& mesh, int mode, std::vector<std::uint32_t> given, Draft& draft) {
  require(mode >= TINYGLTF_MODE_POINTS && mode <= TINYGLTF_MODE_TRIANGLE_FAN, "a primitive has the unknown mode {}",
          mode);
  mesh.topology = mode == TINYGLTF_MODE_POINTS     ? Topology::points
                  : mode < TINYGLTF_MODE_TRIANGLES ? Topology::lines
                                                   : Topology::triangles;
  std::vector<std::uint32_t>& corners = mesh.indices;
  if (mode == TINYGLTF_MODE_LINE_LOOP && !given.empty()) given.push_back(given.front());

  if (mode == TINYGLTF_MODE_LINE_LOOP || mode == TINYGLTF_MODE_LINE_STRIP) {
    for (std::size_t i = 1; i < given.size(); ++i) corners.insert(corners.end(), {given[i - 1], given[i]});
  } else if (mode == TINYGLTF_MODE_TRIANGLE_STRIP) {
    for (std::size_t i = 0; i + 2 < given.size(); ++i)
      corners.insert(corners.end(), {given[i], given[i + 1 + i % 2], given[i + 2 - i % 2]});
  } else if (mode == TINYGLTF_MODE_TRIANGLE_FAN) {
    for (std::size_t i = 2; i < given.size(); ++i) corners.insert(corners.end(), {given[i - 1], given[i], given[0]});
  } else {
    const std::size_t spare = given.size() % (mode == TINYGLTF_MODE_TRIANGLES ? 3 : mode == TINYGLTF_MODE_LINE ? 2 : 1);
    if (spare > 0) draft.warn("a primitive's last triangle or line is not whole, and is left out");
    given.resize(given.size() - spare);
    corners = std::move(given);
  }
}

/// Reads one primitive. Several often index the same large accessors, so each takes only the vertices that it uses.
class PrimitiveReader {
public:
  PrimitiveReader(GltfFile& file, const tinygltf::Primitive& primitive, Draft& draft)
      : file_(file),
        primitive_(primitive),
        draft_(draft),
        count_(file.elements(primitive.attributes.at("POSITION"), 3).count) {}

  Mesh read_mesh() {
    Mesh mesh;
    set_corners(mesh, primitive_.mode, read_corners(), draft_);
    const auto vec3 = [](const Elements& from, std::size_t i) { return from.vec3(i); };
    const auto vec2 = [](const Elements& from, std::size_t i) { return Vec2{from.real(i, 0), from.real(i, 1)}; };
    const auto color = [](const Elements& from, std::size_t i) {
      return Color{from.real(i, 0), from.real(i, 1), from.real(i, 2), from.width == 4 ? from.real(i, 3) : 1};
    };

    gather(attribute("POSITION", 3), mesh.positions, vec3);
    gather(attribute("NORMAL", 3), mesh.normals, vec3);
    gather(attribute("TEXCOORD_0", 2), mesh.uvs, vec2);
    gather(attribute("TEXCOORD_1", 2), mesh.second_uvs, vec2);
    gather(attribute("COLOR_0", 3, 4), mesh.colors, color);
    read_skin(mesh);
    return mesh;
  }

  Model::Morph read_morph(const std::map<std::string, int>& target, std::string name) {
    const Elements* const positions = attribute(target, "POSITION", 3, 3);
    const Elements* const normals = attribute(target, "NORMAL", 3, 3);
    if (target.contains("TEXCOORD_0") || target.contains("COLOR_0"))
      draft_.warn("what morph targets do to colours and texture coordinates is left out");

    Model::Morph morph{std::move(name)};
    file_.spend(used_.size());
    for (std::uint32_t i = 0; i < used_.size(); ++i) {
      const Model::Shift shift{i, positions ? positions->vec3(used_[i]) : Vec3{},
                               normals ? normals->vec3(used_[i]) : Vec3{}};
      require(is_finite(shift.position) && is_finite(shift.normal), "a morph target is not finite");
      if (shift.position != Vec3{} || shift.normal != Vec3{}) morph.shifts.push_back(shift);
    }
    return morph;
  }

private:
  /// Also lists the vertices that they use, and numbers them among those.
  std::vector<std::uint32_t> read_corners() {
    if (primitive_.indices < 0) {
      file_.spend(4 * std::uint64_t{count_});
      used_.resize(count_);
      std::iota(used_.begin(), used_.end(), 0);
      return used_;
    }

    const Elements& indices = file_.elements(primitive_.indices, 1);
    file_.spend(indices.count);
    std::vector<std::uint32_t> corners(indices.count);
    for (std::size_t i = 0; i < corners.size(); ++i) {
      const double index = indices.at(i);
      require(index >= 0 && index < static_cast<double>(count_), "the index {} is out of range for {} vertices", index,
              count_);
      corners[i] = static_cast<std::uint32_t>(index);
    }

    if (count_ <= corners.size()) {
      std::vector<bool> is_used(count_);
      for (const std::uint32_t corner : corners) is_used[corner] = true;
      for (std::uint32_t i = 0; i < count_; ++i)
        if (is_used[i]) used_.push_back(i);
    } else {
      used_ = corners;
      std::ranges::sort(used_);
      used_.erase(std::unique(used_.begin(), used_.end()), used_.end());
    }
    if (used_.size() < count_)
      for (std::uint32_t& corner : corners)
        corner = static_cast<std::uint32_t>(std::ranges::lower_bound(used_, corner) - used_.begin());
    return corners;
  }

  const Elements* attribute(const std::map<std::string, int>& among, const std::string& name, std::size_t least,
                            std::size_t most) {
    const auto found = among.find(name);
    if (found == among.end()) return nullptr;
    const Elements& elements = file_.elements(found->second, least, most);
    require(elements.count >= count_, "a primitive has {} positions but {} of {}", count_, elements.count, name);
    return &elements;
  }
  const Elements* attribute(const std::string& name, std::size_t least, std::size_t most = 0) {
    return attribute(primitive_.attributes, name, least, most);
  }

  template <class T, class Read> void gather(const Elements* from, std::vector<T>& values, Read read) {
    if (from == nullptr) return;
    file_.spend(from->width * std::uint64_t{used_.size()});
    values.reserve(used_.size());
    for (const std::uint32_t vertex : used_) values.push_back(read(*from, vertex));
  }

  void read_skin(Mesh& mesh) {
    std::vector<float> totals;
    for (int set = 0;; ++set) {
      const Elements* const joints = attribute(fmt::format("JOINTS_{}", set), 4);
      const Elements* const weights = attribute(fmt::format("WEIGHTS_{}", set), 4);
      if (joints == nullptr || weights == nullptr) break;
      mesh.skin.resize(used_.size(), {.weights = {}});
      totals.resize(used_.size());
      for (std::size_t i = 0; i < 4 * used_.size(); ++i) {
        const double joint = joints->at(used_[i / 4], i % 4);
        const float weight = weights->real(used_[i / 4], i % 4);
        require(joint >= 0 && joint < 65536, "a vertex has the joint {}", joint);
        add_pull(mesh.skin[i / 4], static_cast<std::uint16_t>(joint), weight);
        totals[i / 4] += weight;
      }
    }

    for (std::size_t i = 0; i < mesh.skin.size(); ++i) {
      const std::array<float, 4>& kept = mesh.skin[i].weights;
      if (std::accumulate(kept.begin(), kept.end(), 0.0F) < 0.98F * totals[i])
        draft_.warn("the joints past a vertex's strongest four are left out");
      finish_pulls(mesh.skin[i], 0);
    }
  }

  GltfFile& file_;
  const tinygltf::Primitive& primitive_;
  Draft& draft_;
  std::size_t count_;
  std::vector<std::uint32_t> used_;
};

}  // namespace

std::uint32_t read_gltf_mesh(GltfFile& file, const tinygltf::Mesh& owner, const tinygltf::Primitive& primitive,
                             Draft& draft) {
  if (!primitive.attributes.contains("POSITION")) {
    draft.warn(fmt::format("a primitive of the mesh '{}' has no positions, and is left out", owner.name));
    return Model::none;
  }
  file.unpack_draco(primitive);
  PrimitiveReader reader(file, primitive, draft);
  Mesh mesh = reader.read_mesh();
  if (mesh.indices.empty()) return Model::none;
  const std::uint32_t index = draft.add_mesh(std::move(mesh));

  // The names are a habit of exporters, and no part of the specification.
  const tinygltf::Value& names = member(owner.extras, "targetNames");
  for (std::size_t i = 0; i < primitive.targets.size(); ++i) {
    draft.model.morphs.resize(index + std::size_t{1});
    const std::string name = i < names.ArrayLen() ? names.Get(static_cast<int>(i)).Get<std::string>() : "";
    draft.model.morphs[index].push_back(reader.read_morph(primitive.targets[i], name));
  }
  return index;
}

}  // namespace gimbal::render::detail
