#include "player.hpp"

#include "../mirror_access.hpp"

namespace gimbal::link::recording {
namespace {

std::uint32_t name_in(const DirectoryEntry& entry) { return entry.key % most_tables_of_a_kind + 1; }

/// Drops from `loaded` what has no table any more, or another table, and returns whether there was any.
template <class Loaded, class Id>
bool retire(std::map<std::uint32_t, Loaded>& loaded, const TableReader& tables, Kind kind, std::vector<Id>& old) {
  return std::erase_if(loaded, [&](const auto& item) {
           const bool stale = tables.version(key_of(kind, item.first - 1)) != item.second.version;
           if (stale) old.push_back(item.second.id);
           return stale;
         }) > 0;
}

}  // namespace

void Player::seek(std::size_t moment, bool as_drawn) {
  worlds.seek(moment);
  try {
    show(as_drawn ? worlds.moment().blend : 1);
  } catch (const Error& error) {
    stored_materials_.version = stored_instances_.version = ~Address{0};
    if (error.code() == ErrorCode::bad_file || error.code() == ErrorCode::io) throw;
    worlds.tables().archive().refuse(error.what());  // The scene found something wrong.
  }
}

void Player::show(float blend) {
  TableReader& tables = worlds.tables();
  const bool new_meshes = load_meshes();
  const bool new_textures = load_textures();
  const bool new_materials = stored_materials_.update(tables, key_of(Kind::materials));
  const bool new_maps = stored_maps_.update(tables, key_of(Kind::material_maps));
  if (new_textures || new_materials || new_maps) load_materials();
  if (stored_instances_.update(tables, key_of(Kind::instances)) || new_meshes || new_materials) load_instances();

  for (; !old_meshes_.empty(); old_meshes_.pop_back()) scene.remove(old_meshes_.back());
  for (; !old_textures_.empty(); old_textures_.pop_back()) scene.remove(old_textures_.back());

  move_vertices();
  pose_instances(blend);
  load_surroundings();
  load_lamps();
  camera.update(tables, key_of(Kind::camera));
  figures.update(tables, key_of(Kind::figures));
  particles.update(tables, key_of(Kind::particles));
}

bool Player::load_meshes() {
  TableReader& tables = worlds.tables();
  // A mesh whose vertices had moved, and now have not, starts again.
  for (auto& [name, mesh] : meshes_)
    if (mesh.vertices_version != 0 && tables.version(key_of(Kind::vertices, name - 1)) == 0) mesh.version = ~Address{0};
  bool changed = retire(meshes_, tables, Kind::mesh, old_meshes_);

  for (const DirectoryEntry& entry : tables.entries(Kind::mesh)) {
    if (meshes_.contains(name_in(entry))) continue;
    render::Mesh mesh;
    unpack(tables, entry.key, mesh);
    std::ranges::replace_if(
        mesh.positions, [](Vec3 point) { return !is_finite(point); }, Vec3{});
    meshes_.emplace(name_in(entry), Loaded<render::MeshId>{scene.add_mesh(std::move(mesh)), entry.address});
    changed = true;
  }
  return changed;
}

bool Player::load_textures() {
  TableReader& tables = worlds.tables();
  bool changed = retire(textures_, tables, Kind::texture, old_textures_);
  for (const DirectoryEntry& entry : tables.entries(Kind::texture)) {
    if (textures_.contains(name_in(entry))) continue;
    StoredTexture stored;
    unpack(tables, entry.key, stored);
    textures_.emplace(name_in(entry), Loaded<render::TextureId>{
                                          scene.add_texture(std::move(stored.image), stored.options), entry.address});
    changed = true;
  }
  return changed;
}

render::TextureId Player::texture(std::uint32_t name) const {
  const auto found = textures_.find(name);
  return found == textures_.end() ? render::TextureId{} : found->second.id;
}

void Player::load_materials() {
  for (const auto& [name, id] : materials_) scene.set(id, {});  // Those that have gone let go of their textures.
  for (const StoredMaterial& stored : stored_materials_.value) {
    render::Material material = stored.material;
    material.color_texture = texture(stored.textures[0]);
    material.normal_texture = texture(stored.textures[1]);
    material.metallic_roughness_texture = texture(stored.textures[2]);
    material.emissive_texture = texture(stored.textures[3]);
    material.occlusion_texture = texture(stored.textures[4]);

    if (!materials_.contains(stored.name)) materials_.emplace(stored.name, scene.add_material());
    scene.set(materials_.at(stored.name), material);
  }

  for (const StoredMaps& stored : stored_maps_.value) {
    const auto found = materials_.find(stored.name);
    if (found == materials_.end()) continue;
    render::Material material = scene.get(found->second);
    material.occlusion_strength = stored.occlusion_strength;
    for (std::size_t i = 0; i < stored.maps.size(); ++i) material.*render::detail::uv_maps[i] = stored.maps[i];
    scene.set(found->second, material);
  }
}

void Player::load_instances() {
  const std::vector<StoredInstance>& all = stored_instances_.value;
  instances_.resize(std::max(instances_.size(), all.size()));
  std::uint64_t joints = 0;
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    render::InstanceId& id = instances_[i];
    const auto mesh = i < all.size() ? meshes_.find(all[i].mesh) : meshes_.end();
    if (mesh == meshes_.end()) {
      if (id) scene.remove(std::exchange(id, {}));
      continue;
    }

    // Each skinned instance gets joints of its own, so the file must hold as many as that asks memory for.
    joints += render::detail::SceneData::of(scene).meshes[mesh->second.id].joint_count;
    if (3 * joints > joints_.get(worlds.tables(), key_of(Kind::joints)).size())
      worlds.tables().archive().refuse("a skin has more joints than were recorded");

    const auto material = materials_.find(all[i].material);
    const render::Instance instance{mesh->second.id,
                                    material == materials_.end() ? render::MaterialId{} : material->second,
                                    {},
                                    all[i].scale,
                                    all[i].color};
    if (id)
      scene.set(id, instance);
    else
      id = scene.add(instance);
  }
  instances_.resize(all.size());
}

void Player::move_vertices() {
  for (const DirectoryEntry& entry : worlds.tables().entries(Kind::vertices)) {
    const auto mesh = meshes_.find(name_in(entry));
    if (mesh == meshes_.end() || std::exchange(mesh->second.vertices_version, entry.address) == entry.address) continue;
    unpack(worlds.tables(), entry.key, vertices_);
    scene.set_vertices(mesh->second.id, vertices_.positions, vertices_.normals);
  }
}

void Player::pose_instances(float blend) {
  const std::vector<Pose>& free_poses = free_poses_.get(worlds.tables(), key_of(Kind::free_poses));
  const bool any_skinned = !joints_.get(worlds.tables(), key_of(Kind::joints)).empty();
  std::array<Pose, 3> uprights;
  for (const Axis up : {Axis::x, Axis::y, Axis::z})
    uprights[static_cast<std::size_t>(up)].rotation = detail::upright_for(up);

  std::size_t next_free = 0;
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    const StoredInstance& stored = stored_instances_.value[i];
    if (stored.body == 0 && next_free++ >= free_poses.size())
      worlds.tables().archive().refuse("an instance has no pose");
    if (!instances_[i]) continue;
    if (any_skinned) pose_joints(instances_[i], stored);
    if (stored.body == 0) {
      scene.set_pose(instances_[i], free_poses[next_free - 1]);
      continue;
    }

    const ReplayLink* link = stored.world < worlds.links().size() ? worlds.links()[stored.world].get() : nullptr;
    const Body* body = link ? link->find(BodyId{stored.body}) : nullptr;
    if (!body) continue;  // It came after the step, and has its pose in the next moment.
    const auto place = static_cast<std::size_t>(body - link->bodies().data());
    const Pose pose = blend < 1 ? mix(link->earlier_pose(place), link->poses()[place], blend) : link->poses()[place];
    scene.set_pose(instances_[i], uprights[static_cast<std::size_t>(link->up())] * pose * stored.pose);
    if (stored.deforms) deform(meshes_.at(stored.mesh).id, *link, body->id, blend);
  }
}

void Player::deform(render::MeshId mesh, const ReplayLink& link, BodyId body, float blend) {
  const std::span<const Vec3> now = link.points(body);
  const std::span<const Vec3> earlier = blend < 1 ? link.points(body, true) : now;
  if (now.size() != scene.get(mesh).positions.size()) return;

  vertices_.positions.assign(now.begin(), now.end());
  if (blend < 1 && earlier.size() == now.size())
    for (std::size_t i = 0; i < now.size(); ++i) vertices_.positions[i] = mix(now[i], earlier[i], 1 - blend);
  scene.set_vertices(mesh, vertices_.positions);
}

void Player::pose_joints(render::InstanceId instance, const StoredInstance& stored) {
  const std::uint64_t count = render::detail::SceneData::of(scene).meshes[meshes_.at(stored.mesh).id].joint_count;
  if (count == 0) return;
  if (3 * (stored.first_joint + count) > joints_.value.size())
    worlds.tables().archive().refuse("a skin has more joints than were recorded");

  matrices_.clear();
  for (std::size_t joint = stored.first_joint; matrices_.size() < count; ++joint) {
    const float4 x = joints_.value[3 * joint], y = joints_.value[3 * joint + 1], z = joints_.value[3 * joint + 2];
    matrices_.push_back({{x.x, y.x, z.x, 0, x.y, y.y, z.y, 0, x.z, y.z, z.z, 0, x.w, y.w, z.w, 1}});
  }
  scene.set_joints(instance, matrices_);
}

void Player::load_lamps() {
  const std::vector<render::Light>& lamps = lamps_.get(worlds.tables(), key_of(Kind::lamps));
  for (; lights_.size() > lamps.size(); lights_.pop_back()) scene.remove(lights_.back());
  while (lights_.size() < lamps.size()) lights_.push_back(scene.add_light({}));
  for (std::size_t i = 0; i < lamps.size(); ++i) scene.set(lights_[i], lamps[i]);
}

void Player::load_surroundings() {
  TableReader& tables = worlds.tables();
  std::shared_ptr<const render::HdrImage> sky_image = scene.sky.image;
  if (const Address version = tables.version(key_of(Kind::sky_image)); version != sky_version_) {
    render::HdrImage image;
    unpack(tables, key_of(Kind::sky_image), image);
    if (image.pixels.size() / 4 != std::uint64_t{image.width} * image.height)
      tables.archive().refuse("the sky has the wrong size");
    sky_image = image.pixels.empty() ? nullptr : std::make_shared<const render::HdrImage>(std::move(image));
    sky_version_ = version;
  }

  const StoredLight& light = light_.get(tables, key_of(Kind::light));
  scene.sun = light.sun;
  scene.sky = light.sky;
  scene.sky.image = std::move(sky_image);
  scene.exposure = light.exposure;

  scene.overlay.clear();
  for (const StoredSprite& stored : sprites_.get(tables, key_of(Kind::sprites)))
    scene.overlay.emplace_back(stored.sprite).texture = texture(stored.texture);

  const auto [strokes, corners, labels, letters] = DebugData::of(debug_.get(tables, key_of(Kind::debug)));
  const auto printable = [](char letter) {
    return letter == '\0' || letter == '\n' || (letter >= ' ' && letter <= '~');
  };
  bool sound = corners.size() % 3 == 0 && std::ranges::all_of(letters, printable);
  std::size_t next_letter = 0;
  for (const DebugData::Label& label : labels) {
    sound = sound && label.first_letter == next_letter && next_letter < letters.size();
    next_letter = letters.find('\0', next_letter) + 1;
    sound = sound && next_letter != 0;
  }
  if (!sound) tables.archive().refuse("its debug drawing is not whole");
  scene.debug = debug_.value;
}

}  // namespace gimbal::link::recording
