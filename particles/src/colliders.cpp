#include "checks.hpp"
#include "collider_meshes.hpp"
#include "colliders_move.kernel.hpp"
#include "skins.hpp"

#include <gimbal/support/fail.hpp>

#include <map>
#include <numbers>
#include <tuple>

namespace gimbal::particles {
namespace {

using detail::pack;
using detail::unpack;

/// As in colliders_move.kernel.
enum class MovePhase : std::uint8_t { place, go_on, begin, advance };
/// As in colliders.kernel.
constexpr std::uint64_t words_a_body = std::uint64_t{12} * 16;
constexpr std::uint64_t words_a_skin_vertex = 6;
constexpr std::uint32_t skin_kind = 8;
/// A vertex of a skin takes at least this many elements of the meshes, with its share of the triangles.
constexpr std::uint64_t elements_a_skin_vertex = 6;
/// A node holds the place of its children in a float.
constexpr std::uint64_t most_mesh_bytes = sizeof(float4) << 24U;
constexpr float endless = 1e12F;
/// How far under its lowest point a height field is still solid, in metres.
constexpr float terrain_depth = 100;

Quat unit(Quat q) { return mix(q, q, 0); }

bool usable(const Pose& pose) { return is_finite(pose.position) && is_finite(unit(pose.rotation)); }

void check_shape(const ColliderShape& shape, std::size_t index, std::uint32_t most_bodies) {
  const auto refuse = [&](ErrorCode code, std::string_view why) {
    throw Error(code, fmt::format("colliders: shape {} {}", index, why));
  };
  if (!is_finite(shape.size) || !usable(shape.pose))
    refuse(ErrorCode::not_finite, "has a size or pose that is not finite");
  if (shape.kind < ColliderKind::plane && std::min({shape.size.x, shape.size.y, shape.size.z}) < 0)
    refuse(ErrorCode::invalid_argument, "has a negative size");
  if (!(shape.friction >= 0)) refuse(ErrorCode::invalid_argument, "needs a friction that is not negative");
  if (shape.kind > ColliderKind::plane && !shape.mesh) refuse(ErrorCode::invalid_argument, "needs a mesh");
  if (shape.body >= most_bodies) refuse(ErrorCode::out_of_range, "names a body past CollidersDesc::capacity");
}

Vec3 primitive_extent(const ColliderShape& shape) {
  const float radius = shape.size.x;
  switch (shape.kind) {
    case ColliderKind::sphere:
      return {radius, radius, radius};
    case ColliderKind::capsule:
      return {radius, shape.size.y + radius, radius};
    case ColliderKind::cylinder:
      return {radius, shape.size.y, radius};
    case ColliderKind::box:
      return shape.size;
    default:
      return {endless, endless, endless};
  }
}

float facing_area(ColliderKind kind, Vec3 sides) {
  const float face = std::max({sides.x * sides.y, sides.y * sides.z, sides.z * sides.x});
  return kind == ColliderKind::sphere ? face * std::numbers::pi_v<float> / 4 : face;
}

kernels::BodyStart body_start(const ColliderBody& body, std::size_t index) {
  const auto& inertia = body.inverse_inertia;
  const Vec3 all = body.center_of_mass + body.velocity + body.angular_velocity + body.acceleration +
                   body.angular_acceleration + inertia[0] + inertia[1] + inertia[2];
  if (!usable(body.pose) || !is_finite(all) || !std::isfinite(body.inverse_mass))
    fail(ErrorCode::not_finite, "colliders: the pose, motion or mass of body {} is not finite", index);
  detail::require_not_negative("colliders: an inverse mass", body.inverse_mass);

  const Quat rotation = unit(body.pose.rotation);
  const bool moves = body.inverse_mass > 0 || body.velocity != Vec3{} || body.angular_velocity != Vec3{};
  return {.center = pack(body.pose.position + body.center_of_mass, body.inverse_mass),
          .rotation = pack(rotation),
          .origin = pack(inverse(rotation) * -body.center_of_mass, moves ? 1 : 0),
          .velocity = pack(body.velocity),
          .spin = pack(body.angular_velocity),
          .acceleration = pack(body.acceleration),
          .spin_rate = pack(body.angular_acceleration),
          .inverse_inertia = {pack(inertia[0]), pack(inertia[1]), pack(inertia[2])}};
}

/// The meshes of one set of shapes, one after another.
struct MeshStore {
  struct Entry {
    std::shared_ptr<const detail::PackedMesh> packed;
    std::uint32_t first = 0;
  };

  /// Takes what it can from `earlier`, so that a body that comes or goes does not rebuild the terrain.
  const Entry& add(const ColliderShape& shape, const MeshStore& earlier) {
    const bool hull = shape.kind == ColliderKind::hull;
    const Key key{shape.mesh, hull, shape.size.x, shape.size.y, shape.size.z};
    Entry& entry = entries[key];
    if (entry.packed) return entry;

    const auto known = earlier.entries.find(key);
    entry.packed = known != earlier.entries.end()
                       ? known->second.packed
                       : std::make_shared<const detail::PackedMesh>(
                             (hull ? detail::pack_hull : detail::pack_triangles)(*shape.mesh, shape.size));
    entry.first = static_cast<std::uint32_t>(size);
    size += entry.packed->data.size();
    return entry;
  }

  bool holds(const Entry& entry) const {
    return std::ranges::any_of(
        entries, [&](const auto& own) { return own.second.packed == entry.packed && own.second.first == entry.first; });
  }

  using Key = std::tuple<std::shared_ptr<const ColliderMesh>, bool, float, float, float>;
  std::map<Key, Entry> entries;
  std::uint64_t size = 0;
};

}  // namespace

/// The buffer of meshes holds the shapes' tree, then the rigid meshes, and at its end the skins.
struct Colliders::Impl {
  Impl(const hal::Device& on, const CollidersDesc& desc)
      : device(on),
        capacity(desc.capacity),
        largest_tree(capacity),
        mesh_room(desc.mesh_bytes / sizeof(float4)),
        shapes(detail::owned_buffer<Collider>(on, capacity, "collider shapes")),
        mounts(detail::owned_buffer<kernels::Mount>(on, capacity, "collider mounts")),
        paths(detail::owned_buffer<kernels::BodyPath>(on, capacity, "collider paths")),
        bodies(detail::owned_buffer<kernels::BodyStart>(on, capacity, "collider bodies")),
        meshes(detail::owned_buffer<float4>(on, largest_tree.size() + mesh_room, "collider meshes")),
        impulses(detail::owned_buffer<std::uint32_t>(
            on, capacity * words_a_body + mesh_room / elements_a_skin_vertex * words_a_skin_vertex,
            "collider impulses")),
        leaves(detail::owned_buffer<std::uint32_t>(on, capacity, "collider leaves")),
        always(detail::owned_buffer<std::uint32_t>(on, 1, "one")),
        totals(detail::owned_buffer<BodyImpulse>(on, capacity, "collider totals")),
        place(restart(MovePhase::place)),
        go_on(restart(MovePhase::go_on)),
        total(on.record()) {
    device.write(always, std::array{1U});
    total.dispatch(kernels::total_impulses, std::uint64_t{6} * capacity, totals.view().as<float>(), impulses);
  }

  void move(hal::Commands& commands, MovePhase phase, const hal::Argument<float>& seconds) const {
    commands.dispatch(kernels::move_colliders, capacity, shapes, paths, meshes, mounts, bodies, impulses, leaves,
                      static_cast<std::uint32_t>(phase), seconds);
    largest_tree.fit(commands, meshes, 0, always);
  }

  hal::Commands restart(MovePhase phase) const {
    hal::Commands commands = device.record();
    commands.fill(impulses.view(0, capacity * words_a_body));
    move(commands, phase, 1.0F);
    return commands;
  }

  void check_count(std::size_t count, std::string_view what) const {
    if (count > capacity)
      fail(ErrorCode::limit_exceeded, "colliders: {} {} do not fit in {}; raise CollidersDesc::capacity", count, what,
           capacity);
  }

  void check_mesh_size(std::uint64_t elements) const {
    if (elements > mesh_room)
      fail(ErrorCode::limit_exceeded, "colliders: the meshes take {} bytes; raise CollidersDesc::mesh_bytes",
           elements * sizeof(float4));
  }

  void upload(MeshStore next) {
    check_mesh_size(next.size + skin_elements);
    for (const auto& [key, entry] : next.entries)
      if (!entry.packed->data.empty() && !store.holds(entry))
        device.write(meshes.view(largest_tree.size() + entry.first), entry.packed->data);
    store = std::move(next);
  }

  void send_shapes() {
    std::vector<Collider> all = skins;
    all.insert(all.end(), rigid.begin(), rigid.end());
    std::vector<kernels::Mount> all_mounts(skins.size(), {.position = {0, 0, 0, 1}});
    all_mounts.insert(all_mounts.end(), rigid_mounts.begin(), rigid_mounts.end());

    const auto count = static_cast<std::uint32_t>(all.size());
    if (all.empty()) all.emplace_back();
    all[0].count = count;
    all_mounts.resize(capacity);
    device.write(shapes, all);
    device.write(mounts, all_mounts);
    device.write(meshes, std::array{detail::BoxTree(count).header()});
    sent_leaves.clear();
    placed = false;
  }

  /// Gives shapes that are near each other now neighbouring leaves of the tree.
  void send_leaves() {
    std::vector<Vec3> centers(skins.size());
    for (std::size_t i = 0; i < rigid.size(); ++i) {
      const kernels::BodyStart& body = starts[rigid[i].body];
      const Quat rotation{body.rotation.x, body.rotation.y, body.rotation.z, body.rotation.w};
      centers.push_back(unpack(body.center) + rotation * (unpack(body.origin) + unpack(rigid_mounts[i].position)));
    }

    std::vector<std::uint32_t> places(centers.size());
    for (std::uint32_t leaf = 0; const std::uint32_t shape : detail::leaf_order(centers)) places[shape] = leaf++;
    if (places != sent_leaves) device.write(leaves, places);
    sent_leaves = std::move(places);
  }

  hal::Device device;
  std::uint32_t capacity;
  detail::BoxTree largest_tree;
  std::uint64_t mesh_room;
  hal::Owned<hal::Buffer<Collider>> shapes;
  hal::Owned<hal::Buffer<kernels::Mount>> mounts;
  hal::Owned<hal::Buffer<kernels::BodyPath>> paths;
  hal::Owned<hal::Buffer<kernels::BodyStart>> bodies;
  hal::Owned<hal::Buffer<float4>> meshes;
  hal::Owned<hal::Buffer<std::uint32_t>> impulses, leaves, always;
  hal::Owned<hal::Buffer<BodyImpulse>> totals;
  hal::Commands place, go_on, total;

  MeshStore store;
  std::vector<Collider> skins, rigid;
  std::vector<kernels::Mount> rigid_mounts;
  std::uint64_t skin_elements = 0;
  std::size_t bodies_named = 0;
  bool placed = false;
  bool skins_changed = false;
  std::vector<kernels::BodyStart> starts;
  std::vector<std::uint32_t> sent_leaves;
  std::vector<BodyImpulse> sums;
};

Colliders::Colliders(const hal::Device& device, const CollidersDesc& desc) {
  if (desc.capacity == 0)
    throw Error(ErrorCode::invalid_argument, "colliders: there must be room for at least one shape");
  if (desc.mesh_bytes > most_mesh_bytes)
    fail(ErrorCode::limit_exceeded, "colliders: meshes take at most {} bytes", most_mesh_bytes);
  impl_ = std::make_unique<Impl>(device, desc);
}

Colliders::Colliders(Colliders&&) noexcept = default;
Colliders& Colliders::operator=(Colliders&&) noexcept = default;
Colliders::~Colliders() = default;

void Colliders::set_shapes(std::span<const ColliderShape> shapes) {
  Impl& self = *impl_;
  self.check_count(shapes.size() + self.skins.size(), "shapes");
  MeshStore store;
  std::vector<Collider> colliders;
  std::vector<kernels::Mount> mounts;
  std::vector<float> areas(self.capacity);
  std::size_t bodies_named = 0;
  for (std::size_t index = 0; const ColliderShape& shape : shapes) {
    check_shape(shape, index++, self.capacity);
    bodies_named = std::max<std::size_t>(bodies_named, shape.body + 1);
    Collider collider{
        .size = pack(shape.size, shape.friction), .kind = static_cast<std::uint32_t>(shape.kind), .body = shape.body};
    Bounds bounds{-primitive_extent(shape), primitive_extent(shape)};
    if (shape.kind > ColliderKind::plane) {
      const MeshStore::Entry& entry = store.add(shape, self.store);
      if (entry.packed->data.empty()) continue;
      collider.first = static_cast<std::uint32_t>(self.largest_tree.size()) + entry.first;
      collider.end = collider.first + static_cast<std::uint32_t>(entry.packed->data.size());
      bounds = entry.packed->bounds;
      if (shape.kind == ColliderKind::height_field) bounds.lower.y -= terrain_depth;
    }
    areas[shape.body] += facing_area(shape.kind, bounds.size());
    colliders.push_back(collider);
    mounts.push_back({pack(shape.pose.position, 1), pack(unit(shape.pose.rotation)), pack(bounds.center()),
                      pack(bounds.size() / 2)});
  }

  self.upload(std::move(store));
  for (Collider& collider : colliders) collider.area = areas[collider.body];
  self.rigid = std::move(colliders);
  self.rigid_mounts = std::move(mounts);
  self.bodies_named = bodies_named;
  self.send_shapes();
  set_bodies(std::vector<ColliderBody>(bodies_named));
  self.placed = false;
}

void Colliders::set_skins(std::span<detail::SkinRoom> skins) {
  Impl& self = *impl_;
  if (!skins.empty() && !self.skins.empty())
    throw Error(ErrorCode::invalid_argument, "colliders: they hold the skins of another group of solvers already");
  self.check_count(skins.size() + self.rigid.size(), "shapes and skins");
  std::uint64_t elements = 0;
  for (const detail::SkinRoom& skin : skins)
    elements += std::max(skin.elements(), skin.vertex_count * elements_a_skin_vertex);
  self.check_mesh_size(self.store.size + elements);

  self.skins.clear();
  self.skin_elements = elements;
  std::uint64_t first = self.device.count(self.meshes) - elements;
  std::uint64_t sums = self.capacity * words_a_body;
  for (detail::SkinRoom& skin : skins) {
    skin.root = static_cast<std::uint32_t>(first);
    skin.sums = static_cast<std::uint32_t>(sums);
    self.skins.push_back({.lower = {-endless, -endless, -endless, 0},
                          .upper = {endless, endless, endless, 0},
                          .size = {0, 0, 0, skin.friction},
                          .kind = skin_kind,
                          .first = skin.root,
                          .end = skin.triangles(),
                          .vertices = skin.vertices(),
                          .sums = skin.sums});
    first += skin.elements();
    sums += skin.vertex_count * words_a_skin_vertex;
  }
  self.skins_changed = true;
}

void Colliders::send_skins() {
  Impl& self = *impl_;
  if (!self.skins_changed) return;
  self.send_shapes();
  self.send_leaves();
  self.device.submit(self.place);
  self.skins_changed = false;
}

void Colliders::fit(hal::Commands& commands, const detail::SkinRoom& skin) const {
  skin.tree().fit(commands, impl_->meshes, skin.root, impl_->always);
}

void Colliders::set_bodies(std::span<const ColliderBody> bodies) {
  Impl& self = *impl_;
  self.check_count(bodies.size(), "bodies");
  if (bodies.size() < self.bodies_named)
    fail(ErrorCode::out_of_range, "colliders: a shape names body {}, but there are {} bodies", self.bodies_named - 1,
         bodies.size());
  self.starts.resize(std::max(self.starts.size(), bodies.size()));
  for (std::size_t i = 0; i < bodies.size(); ++i) self.starts[i] = body_start(bodies[i], i);
  if (!bodies.empty()) self.device.write(self.bodies, std::span(self.starts).first(bodies.size()));
  send_skins();
  self.send_leaves();
  self.device.submit(self.placed ? self.go_on : self.place);
  self.placed = true;
  self.sums.resize(bodies.size());
}

std::span<const BodyImpulse> Colliders::read_impulses() {
  Impl& self = *impl_;
  self.device.submit(self.total);
  if (!self.sums.empty()) self.device.read(self.totals, self.sums);
  return self.sums;
}

void Colliders::begin_step(hal::Commands& commands, const hal::Argument<float>& seconds) const {
  impl_->move(commands, MovePhase::begin, seconds);
}

void Colliders::advance(hal::Commands& commands, const hal::Argument<float>& dt) const {
  impl_->move(commands, MovePhase::advance, dt);
}

hal::View<Collider> Colliders::shapes() const { return impl_->shapes; }
hal::View<float4> Colliders::meshes() const { return impl_->meshes; }
hal::View<std::uint32_t> Colliders::impulses() const { return impl_->impulses; }

}  // namespace gimbal::particles
