#include <gimbal/ml/rl.hpp>
#include <gimbal/support/files.hpp>

#include <numeric>

#include "props.hpp"
#include "tasks/quadrotor.hpp"

namespace gimbal::demos {
namespace {

render::Mesh ring_mesh(float radius, float thickness) {
  constexpr std::uint32_t steps = 48;
  constexpr std::uint32_t sides = 10;
  render::Mesh mesh;
  for (std::uint32_t at = 0; at < steps * sides; ++at) {
    const std::uint32_t step = at / sides;
    const Quat turn = about_y(2 * pi * static_cast<float>(step) / steps);
    const Vec3 outwards = about_z(2 * pi * static_cast<float>(at % sides) / sides) * Vec3{1, 0, 0};
    mesh.normals.push_back(turn * outwards);
    mesh.positions.push_back(turn * (Vec3{radius + thickness, 0, 0} + outwards * thickness));

    const auto corner = [&](std::uint32_t ahead, std::uint32_t round) {
      return (step + ahead) % steps * sides + (at + round) % sides;
    };
    mesh.indices.insert(mesh.indices.end(),
                        {corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 0), corner(1, 1), corner(0, 1)});
  }
  return mesh;
}

void add_course(render::Scene& scene) {
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});
  const auto paint = scene.add_material({.color = rgb(0xff6a1a), .roughness = 0.35F});
  const auto post = scene.add_mesh(render::cylinder_mesh());

  constexpr float thickness = 0.09F;
  for (const auto& [center, normal] : race_course()) {
    const Vec3 middle{center.x, center.y, center.z};
    const Vec3 way{normal.x, normal.y, normal.z};
    scene.add({scene.add_mesh(ring_mesh(center.w, thickness)), paint, {middle, link::turn_y_to(way)}});
    for (const float side : {-1.F, 1.F}) {
      const Vec3 top = middle + cross(way, {0, side * (center.w + thickness), 0});
      scene.add({post, {}, {top * Vec3{1, 0.5F, 1}}, {0.035F, top.y / 2, 0.035F}, slate});
    }
  }
}

/// Few triangles, since there are thousands: a keel of four points, and a hexagon for each rotor.
render::Mesh drone_mesh() {
  render::Mesh mesh = render::hull_mesh(std::array<Vec3, 5>{
      {{0.13F, 0, 0}, {-0.08F, 0, 0.055F}, {-0.08F, 0, -0.055F}, {-0.03F, 0.05F, 0}, {-0.03F, -0.04F, 0}}});
  mesh.normals.clear();
  if (mesh.indices.empty()) {
    mesh.indices.resize(mesh.positions.size());
    std::iota(mesh.indices.begin(), mesh.indices.end(), 0U);
  }
  mesh.colors.assign(mesh.positions.size(), rgb(0x20262e));

  for (int rotor = 0; rotor < 4; ++rotor) {
    const auto first = static_cast<std::uint32_t>(mesh.positions.size());
    const Vec3 hub = about_y(pi / 2 * static_cast<float>(rotor)) * Vec3{0.088F, 0.015F, 0.088F};
    for (int i = 0; i < 6; ++i)
      mesh.positions.push_back(hub + about_y(pi / 3 * static_cast<float>(i)) * Vec3{0.068F, 0, 0});
    for (std::uint32_t i = 1; i < 5; ++i) mesh.indices.insert(mesh.indices.end(), {first, first + i, first + i + 1});
  }
  mesh.colors.resize(mesh.positions.size());
  return mesh;
}

/// One mesh for the whole swarm, whose corners a kernel places from the trainer's own buffer.
class Swarm {
public:
  Swarm(sandbox::Stage& stage, const Quadrotors& flying)
      : scene_(stage.scene()), place_(stage.compute_device().record()) {
    const render::Mesh one = drone_mesh();
    const auto count = static_cast<std::uint32_t>(one.positions.size());
    render::Mesh all;
    for (std::uint32_t copy = 0; copy < flying.drones.size(); ++copy) {
      const Color tint = link::palette(copy);
      all.positions.insert(all.positions.end(), one.positions.begin(), one.positions.end());
      for (const std::uint32_t index : one.indices) all.indices.push_back(copy * count + index);
      for (const Color color : one.colors) all.colors.push_back(color == Color{} ? tint : color);
    }

    std::vector<float4> shape;
    shape.reserve(one.positions.size());
    for (const Vec3 point : one.positions) shape.push_back({point.x, point.y, point.z, 0});
    shape_ = compute::Array<float4>(stage.compute_device(), shape, "drone");
    const auto& corners = stage.share<float4>({.count = all.positions.size(), .label = "drone corners"});
    place_.dispatch(quadrotor_kernels::place_drone_corners, all.positions.size(), corners.compute(), flying.drones,
                    shape_, count);
    show();

    mesh_ = scene_.add_mesh(std::move(all));
    material_ = scene_.add_material({.double_sided = true});
    instance_ = scene_.add({mesh_, material_});
    scene_.set_device_vertices(mesh_, corners.render());
  }
  Swarm(const Swarm&) = delete;
  Swarm& operator=(const Swarm&) = delete;
  ~Swarm() {
    scene_.remove(instance_);
    scene_.remove(mesh_);
    scene_.remove(material_);
  }

  void show() { place_.device().submit(place_); }

private:
  render::Scene& scene_;
  hal::Commands place_;
  compute::Array<float4> shape_;
  render::MeshId mesh_;
  render::MaterialId material_;
  render::InstanceId instance_;
};

void train_swarm(sandbox::Stage& stage, const int& pace) {
  const bool fast = stage.compute_device().info().is_gpu() && stage.render_device().info().is_gpu();
  rl::TaskDesc task = quadrotor_task;
  task.ppo.environments = stage.slider<std::uint32_t>("drones", fast ? 4096 : 512, 16, 16384);
  task.ppo.batch = task.ppo.environments;
  task.ppo.decay_steps = 0;

  auto& flying = stage.keep<const Quadrotors*>(nullptr);
  task.make_on_device = [&flying](const hal::Device& device, std::uint32_t copies) {
    auto made = std::make_unique<Quadrotors>(device, copies);
    flying = made.get();
    return made;
  };
  auto& trainer = stage.keep<rl::Trainer>(stage.compute_device(), task, task.ppo);
  auto& swarm = stage.keep<Swarm>(stage, *flying);

  const std::uint64_t drones = task.ppo.environments;
  stage.on_step([&, drones, recent = std::vector<float>()](float) mutable {
    for (const float total : trainer.train(pace * drones)) recent.push_back(total);
    swarm.show();
    stage.report("training_steps", static_cast<double>(trainer.steps()));
    if (recent.size() < drones / 4) return;
    stage.plot("return", std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size()));
    recent.clear();
  });

  stage.report("drones", static_cast<double>(drones));
  stage.hash(flying->state());
  stage.button("Save the policy", [&stage, &trainer] {
    const std::string path = detail::unused_file_name("quadrotor", "safetensors");
    trainer.policy().save(path);
    stage.warn("Saved " + path);
  });
}

void quadrotor(sandbox::Stage& stage) {
  add_course(stage.scene());
  stage.camera().look_at({9, 7.5F, 14.5F}, {0.8F, 1.8F, 0});
  stage.step_seconds = quadrotor_step_seconds;

  int& pace = stage.keep<int>(4);
  stage.tune("pace", pace, 1, 256);
  stage.hint("They start out knowing nothing. Raise the pace to learn sooner, and set it to 1 for real time.");
  stage.on_devices([&] { train_swarm(stage, pace); });
}

const sandbox::Demo quadrotor_entry{"quadrotor", "A swarm learns to race, drawn straight from the trainer's buffers",
                                    quadrotor, "Learning"};

}  // namespace
}  // namespace gimbal::demos
