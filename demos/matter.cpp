#include "matter.hpp"

namespace gimbal::demos {
namespace {

/// The colliders of a linked world. `drive` steps a solver before each of its steps.
struct Contacts {
  Contacts(const hal::Device& device, link::Link& link, std::function<bool(const link::Body&)> couples = {})
      : colliders(device, {.capacity = 256, .mesh_bytes = 1U << 20U}),
        coupling(link, colliders, {std::move(couples)}) {}
  template <class Solver> void drive(sandbox::Stage& stage, Solver& solver) {
    stage.on_step([this, &solver](float seconds) { coupling.step(seconds, [&] { solver.step(seconds); }); });
  }

  particles::Colliders colliders;
  link::Coupling coupling;
};

/// Keeps a mesh in the scene for as long as the buffers that it is drawn from.
class DeviceMesh {
public:
  DeviceMesh(render::Scene& scene, render::Mesh mesh, render::MaterialId material, hal::View<float4> positions,
             hal::View<float4> normals)
      : scene_(scene), mesh_(scene.add_mesh(std::move(mesh))), instance_(scene.add({mesh_, material})) {
    scene.set_device_vertices(mesh_, positions, normals);
  }
  DeviceMesh(const DeviceMesh&) = delete;
  ~DeviceMesh() {
    scene_.remove(instance_);
    scene_.remove(mesh_);
  }

private:
  render::Scene& scene_;
  render::MeshId mesh_;
  render::InstanceId instance_;
};

/// For a sheet, texture coordinates that run from 0 to 1 along its two sides.
std::vector<Vec2> sheet_uvs(const particles::Cloth& cloth) {
  const int columns = static_cast<int>(cloth.triangles[1]);
  const int count = static_cast<int>(cloth.positions.size());
  std::vector<Vec2> uvs(count);
  for (int i = 0; i < count; ++i) uvs[i] = {along(i % columns, columns), along(i / columns, count / columns)};
  return uvs;
}

}  // namespace

int particle_count(sandbox::Stage& stage, int few, int many) {
  const hal::DeviceKind slowest = std::max(stage.compute_device().info().kind, stage.render_device().info().kind);
  const int some = static_cast<int>(std::sqrt(static_cast<double>(few) * many));
  const int suited = slowest == hal::DeviceKind::discrete_gpu     ? many
                     : slowest == hal::DeviceKind::integrated_gpu ? some
                                                                  : few;
  return stage.slider("particles", suited, 200, 10 * many);
}

void add_tank(sandbox::Stage& stage, BulletWorld& world, link::Mirror& mirror, const Bounds& tank, float rim) {
  render::Scene& scene = stage.scene();
  render::Material paving = render::ground_material();
  paving.color = rgb(0x465162);
  mirror.set_look(&world.add_floor(), {.material = scene.add_material(paving)});

  const Vec3 half = tank.size() / 2;
  const Vec3 middle = tank.center();
  // These keep the bodies in. The fluid has the same walls of its own.
  for (const Vec3 side : {Vec3{1, 0, 0}, Vec3{-1, 0, 0}, Vec3{0, 0, 1}, Vec3{0, 0, -1}})
    mirror.set_look(&world.add_box(half, 0, {middle + side * half * 2}), {.hidden = true});

  const render::MeshId box = scene.add_mesh(render::box_mesh());
  const auto plaster = scene.add_material({.color = rgb(0xd5d2cb), .roughness = 0.8F});
  const auto tiles = scene.add_material(
      {.color = rgb(0xb4c2c6), .roughness = 0.7F, .pattern = render::Pattern::grid, .pattern_size = 0.25F});
  const auto slab = [&](render::MaterialId material, Vec3 lower, Vec3 upper) {
    scene.add({box, material, {(lower + upper) / 2}, (upper - lower) / 2});
  };
  const auto [lower, upper] = tank;
  const float thick = 0.2F;
  slab(tiles, {lower.x, -0.1F, lower.z}, {upper.x, 0.004F, upper.z});
  slab(plaster, {lower.x, -0.1F, lower.z - thick}, {upper.x, rim, lower.z});
  slab(plaster, {lower.x, -0.1F, upper.z}, {upper.x, 0.06F, upper.z + thick});
  for (const float x : {lower.x - thick, upper.x})
    slab(plaster, {x, -0.1F, lower.z - thick}, {x + thick, rim, upper.z + thick});
  scene.sun.direction = {-0.3F, 0.8F, 0.35F};
}

void add_water(sandbox::Stage& stage, link::Link& link, Bounds tank, float share, float level) {
  const hal::Device& device = stage.compute_device();
  const int count = particle_count(stage, 4000, 500'000);
  const auto block = [&] { return Vec3{share * tank.size().x, level, tank.size().z}; };
  const auto even_spacing = [&] { return std::cbrt(block().x * block().y * block().z / static_cast<float>(count)); };

  // The water reaches a little into the walls that are drawn, which hide its outermost particles.
  const float overlap = std::min(0.6F * even_spacing(), 0.1F);
  tank.upper.x += overlap;
  tank.lower -= Vec3{overlap, 0, overlap};

  const Vec3 size = block();
  const float spacing = size.z / std::round(size.z / even_spacing());
  const auto layers = [spacing](float side) { return static_cast<std::uint64_t>(side / spacing + 0.501F); };
  const std::uint64_t capacity = layers(size.x) * layers(size.y) * layers(size.z);
  const auto& positions = stage.share<float4>({.count = capacity, .label = "positions"});
  const auto& velocities = stage.share<float4>({.count = capacity, .label = "velocities"});

  // The engine's floor and walls, whose centres are at these two heights, are left to the fluid's own.
  auto& contacts = stage.keep<Contacts>(device, link, [&link, tank](const link::Body& body) {
    const Vec3 at = link.pose(body.id).position;
    return body.motion != link::Motion::fixed || (at.y > 0 && at.y < tank.center().y);
  });

  auto& fluid = stage.keep<particles::Fluid>(device, particles::FluidDesc{.capacity = capacity,
                                                                          .spacing = spacing,
                                                                          .tank = tank,
                                                                          .compression = 0.02F,
                                                                          .colliders = &contacts.colliders,
                                                                          .positions = positions.compute(),
                                                                          .velocities = velocities.compute()});
  fluid.fill({tank.lower, tank.lower + size});
  fluid.carve();
  contacts.drive(stage, fluid);

  if (stage.choice("draw", {"water", "particles"}) == 0)
    stage.scene().passes.push_back(
        render::water_pass({.positions = positions.render(), .velocities = velocities.render(), .spacing = spacing}));
  else
    stage.scene().particles.push_back({.positions = positions.render(),
                                       .radius = 0.55F * spacing,
                                       .velocities = velocities.render(),
                                       .fast_speed = 5});
  stage.report("particles", [&fluid] { return static_cast<double>(fluid.count()); });
  stage.report("compression", [&fluid] { return fluid.stats().mean_compression; });
  stage.hash([&fluid] { return fluid.state_hash(); });
}

particles::Deformables& add_deformables(sandbox::Stage& stage, link::Link& link, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials) {
  const auto& positions = stage.share<float4>({.count = desc.vertex_count(), .label = "positions"});
  const auto& normals = stage.share<float4>({.count = desc.vertex_count(), .label = "normals"});
  auto& contacts = stage.keep<Contacts>(stage.compute_device(), link);
  desc.colliders = &contacts.colliders;
  desc.positions = positions.compute();
  desc.normals = normals.compute();
  auto& solver = stage.keep<particles::Deformables>(stage.compute_device(), desc);
  contacts.drive(stage, solver);

  std::size_t first = 0;
  auto material = materials.begin();
  const auto show = [&](render::Mesh mesh) {
    const std::size_t count = mesh.positions.size();
    stage.keep<DeviceMesh>(stage.scene(), std::move(mesh), *material++, positions.render().view(first, count),
                           normals.render().view(first, count));
    first += count;
  };
  for (const particles::Cloth& cloth : desc.cloths) show({cloth.positions, cloth.triangles, {}, sheet_uvs(cloth)});
  for (const particles::SoftBody& body : desc.soft_bodies) show({body.positions, particles::surface_triangles(body)});
  stage.report("particles", static_cast<double>(first));
  stage.hash(positions.compute());
  return solver;
}

}  // namespace gimbal::demos
