#include "matter.hpp"

#include <gimbal/particles/exporter.hpp>

namespace gimbal::demos {
namespace {

/// With --export, calls `write` with an exporter whenever one is due.
void add_export(sandbox::Stage& stage, std::function<void(particles::Exporter&)> write) {
  if (stage.export_folder().empty()) return;
  auto& exporter = stage.keep<particles::Exporter>(stage.compute_device(), stage.export_folder());
  stage.on_export([&exporter, write = std::move(write)] { write(exporter); }, [&exporter] { exporter.finish(); });
}

/// A coarse fluid is meshed more finely than its spacing, since its triangles would show.
particles::SurfaceMesherDesc mesher_for(const particles::FluidDesc& fluid) {
  const float fineness = fluid.capacity < 50'000 ? 1.5F : 1;
  const Vec3 size = fluid.tank.size() / fluid.spacing;
  const float most = 6 * size.x * size.z + static_cast<float>(fluid.capacity);
  return {.bounds = fluid.tank,
          .spacing = fluid.spacing,
          .cell = fluid.spacing / fineness,
          .capacity = static_cast<std::uint64_t>(fineness * fineness * most)};
}

void draw_surface(sandbox::Stage& stage, const particles::Fluid& fluid, particles::Liquid liquid, render::Water look) {
  particles::SurfaceMesherDesc desc = mesher_for(fluid.desc());
  const auto& positions = stage.share<float4>({.count = desc.capacity, .label = "surface positions"});
  const auto& normals = stage.share<float4>({.count = desc.capacity, .label = "surface normals"});
  const auto& indices = stage.share<std::uint32_t>({.count = 6 * desc.capacity, .label = "surface indices"});
  const auto& counts =
      stage.share<std::uint32_t>({.count = particles::SurfaceMesher::count_words, .label = "surface counts"});
  desc.colliders = fluid.desc().colliders;
  desc.positions = positions.compute();
  desc.normals = normals.compute();
  desc.indices = indices.compute();
  desc.counts = counts.compute();

  const hal::Device& device = stage.compute_device();
  const auto& mesher = stage.keep<particles::SurfaceMesher>(device, desc);
  auto& commands = stage.keep<hal::Commands>(device.record());
  mesher.build(commands, fluid, liquid);
  stage.on_frame([device, &commands](float) { device.submit(commands); });

  look.spacing = desc.spacing;
  look.mesh = {positions.render(), normals.render(), indices.render(), counts.render(), desc.bounds};
  stage.scene().passes.push_back(render::water_pass(look));
}

/// The surfaces that are drawn run on into bodies, so those that are exported are made afresh.
void export_fluid(sandbox::Stage& stage, const particles::Fluid& fluid) {
  if (stage.export_folder().empty()) return;
  const hal::Device& device = stage.compute_device();
  const auto& mesher = stage.keep<particles::SurfaceMesher>(device, mesher_for(fluid.desc()));
  add_export(stage, [&stage, &fluid, &mesher, device](particles::Exporter& exporter) {
    exporter.write("particles", stage.time(), fluid);
    for (const particles::Liquid liquid : {particles::Liquid::first, particles::Liquid::second}) {
      if (liquid == particles::Liquid::second && !fluid.desc().second) break;
      hal::Commands commands = device.record();
      mesher.build(commands, fluid, liquid);
      device.submit(commands);
      exporter.write(liquid == particles::Liquid::first ? "surface" : "second-surface", stage.time(), mesher);
    }
  });
}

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

Contacts& contacts_in_tank(sandbox::Stage& stage, link::Link& link, const Bounds& tank, std::uint64_t mesh_bytes) {
  // The centres of the floor and the walls are at these two heights.
  const auto is_inside = [&link, tank](const link::Body& body) {
    const Vec3 at = link.pose(body.id).position;
    return body.motion != link::Motion::fixed || (at.y > 0 && at.y < tank.center().y);
  };
  return stage.keep<Contacts>(stage.compute_device(), link, is_inside, mesh_bytes);
}

particles::FluidDesc fluid_in_tank(Bounds tank, float volume, int count) {
  // The water reaches a little into the walls that are drawn, so that the two surfaces do not fight.
  const float overlap = 0.005F * tank.size().x;
  tank.upper.x += overlap;
  tank.lower -= Vec3{overlap, 0, overlap};

  const float width = tank.size().z;
  const float spacing = width / std::round(width / std::cbrt(volume / static_cast<float>(count)));
  const float room = 1.1F * volume / (spacing * spacing * spacing) + width * tank.size().x / (spacing * spacing);
  return {.capacity = static_cast<std::uint64_t>(room), .spacing = spacing, .tank = tank, .compression = 0.02F};
}

particles::Fluid& add_fluid(sandbox::Stage& stage, Contacts& contacts, particles::FluidDesc desc,
                            const std::vector<render::Water>& looks) {
  desc.colliders = &contacts.colliders;
  const std::size_t style = stage.choice("draw", {"water", "particles", "splats"});
  if (style != 0) {
    const auto& positions = stage.share<float4>({.count = desc.capacity, .label = "positions"});
    const auto& velocities = stage.share<float4>({.count = desc.capacity, .label = "velocities"});
    desc.positions = positions.compute();
    desc.velocities = velocities.compute();
    if (style == 1)
      stage.scene().particles.push_back({.positions = positions.render(),
                                         .radius = 0.55F * desc.spacing,
                                         .velocities = velocities.render(),
                                         .fast_speed = 5});
    else
      stage.scene().passes.push_back(render::water_pass(
          {.positions = positions.render(), .velocities = velocities.render(), .spacing = desc.spacing}));
  }

  auto& fluid = stage.keep<particles::Fluid>(stage.compute_device(), desc);
  for (std::size_t i = 0; i < looks.size() && style == 0; ++i)
    draw_surface(stage, fluid, static_cast<particles::Liquid>(i), looks[i]);
  export_fluid(stage, fluid);
  stage.report("particles", [&fluid] { return static_cast<double>(fluid.count()); });
  stage.report("compression", [&fluid] { return fluid.stats().mean_compression; });
  stage.hash([&fluid] { return fluid.state_hash(); });
  return fluid;
}

void add_water(sandbox::Stage& stage, link::Link& link, const Bounds& tank, float share, float level) {
  const Vec3 size{share * tank.size().x, level, tank.size().z};
  const particles::FluidDesc desc = fluid_in_tank(tank, size.x * size.y * size.z, particle_count(stage, 6000, 500'000));
  Contacts& contacts = contacts_in_tank(stage, link, tank);
  particles::Fluid& fluid = add_fluid(stage, contacts, desc);

  const Vec3 block{share * desc.tank.size().x, std::round(level / desc.spacing) * desc.spacing, desc.tank.size().z};
  fluid.fill({desc.tank.lower, desc.tank.lower + block});
  fluid.carve();
  contacts.drive(stage, fluid);
}

render::MaterialId weave(render::Scene& scene, std::uint32_t ground, std::uint32_t thread, int bands, bool checked) {
  constexpr int side = 256;
  render::Image image{side, side};
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) {
      const int share = y * bands / side % 2 + (checked ? x : y) * bands / side % 2;
      for (const int shift : {16, 8, 0})
        image.pixels.push_back(((ground >> shift & 255) * (2 - share) + (thread >> shift & 255) * share) / 2);
      image.pixels.push_back(255);
    }
  return scene.add_material({.roughness = 0.75F, .color_texture = scene.add_texture(image), .double_sided = true});
}

particles::Deformables& add_deformables(sandbox::Stage& stage, Contacts& contacts, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials) {
  const auto& positions = stage.share<float4>({.count = desc.vertex_count(), .label = "positions"});
  const auto& normals = stage.share<float4>({.count = desc.vertex_count(), .label = "normals"});
  desc.colliders = &contacts.colliders;
  desc.positions = positions.compute();
  desc.normals = normals.compute();
  auto& solver = stage.keep<particles::Deformables>(stage.compute_device(), desc);
  add_export(stage,
             [&stage, &solver](particles::Exporter& exporter) { exporter.write("bodies", stage.time(), solver); });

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
  stage.hash(positions.compute());
  return solver;
}

particles::Deformables& add_deformables(sandbox::Stage& stage, link::Link& link, particles::DeformablesDesc desc,
                                        std::span<const render::MaterialId> materials) {
  stage.report("particles", static_cast<double>(desc.vertex_count()));
  auto& contacts = stage.keep<Contacts>(stage.compute_device(), link);
  particles::Deformables& solver = add_deformables(stage, contacts, std::move(desc), materials);
  contacts.drive(stage, solver);
  return solver;
}

}  // namespace gimbal::demos
