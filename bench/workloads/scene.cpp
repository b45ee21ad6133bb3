// The processor's time for a frame of many bodies: from Bullet's objects, through the mirror, to recorded commands.
#include "workload.hpp"

#include <btBulletDynamicsCommon.h>
#include <gimbal/physics_link/bullet.hpp>
#include <gimbal/physics_link/mirror.hpp>
#include <gimbal/render/renderer.hpp>

namespace gimbal::bench {
namespace {

constexpr float swarm_step = 1.F / 60;

struct SwarmParts {
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  std::vector<std::unique_ptr<btBoxShape>> shapes;
  std::vector<std::unique_ptr<btRigidBody>> bodies;
};

/// A Bullet world whose boxes all drift and tumble along known paths, which stands in for the engine's own step.
class Swarm : SwarmParts, public btDiscreteDynamicsWorld {
public:
  explicit Swarm(std::size_t count)
      : btDiscreteDynamicsWorld(&dispatcher, &broadphase, &solver, &configuration),
        random_(random_floats(7 * count, 3, -1, 1)) {
    for (int i = 0; i < 16; ++i)
      shapes.push_back(std::make_unique<btBoxShape>(btVector3(0.1F + 0.01F * i, 0.15F, 0.2F)));
    for (std::size_t i = 0; i < count; ++i) {
      bodies.push_back(std::make_unique<btRigidBody>(1, nullptr, shapes[i % shapes.size()].get(), btVector3(1, 1, 1)));
      bodies[i]->setWorldTransform(link::to_bullet(pose_at(i, 0)));
      addRigidBody(bodies[i].get(), 1, 0);
    }
  }

  Pose pose_at(std::size_t body, float when) const {
    const float* r = &random_[7 * body];
    const Vec3 way{r[3], r[4], r[5]};
    return {Vec3{r[0], r[1], r[2]} * 40 + way * when, axis_angle(way, 3 * r[6] + when)};
  }

  int stepSimulation(btScalar seconds, int /*most_steps*/, btScalar /*fixed_step*/) override {
    time += seconds;
    last_step_seconds = wall_seconds([&] {
      for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i]->setWorldTransform(link::to_bullet(pose_at(i, time)));
    });
    return 1;
  }

  float time = 0;
  double last_step_seconds = 0;

private:
  std::vector<float> random_;
};

/// The same bodies in an engine that keeps its poses in one array, and not in a large object each.
class PackedSwarm final : public link::Link {
public:
  explicit PackedSwarm(Swarm& world)
      : Link("packed", link::Axis::y), world_(world), packed_(world.getNumCollisionObjects()) {}
  link::Shape shape(const link::Body& /*body*/) override { return {{link::PartKind::box, {0.15F, 0.15F, 0.2F}}}; }

private:
  void advance(float seconds) override {
    world_.time += seconds;
    world_.last_step_seconds = wall_seconds([&] {
      for (std::size_t i = 0; i < packed_.size(); ++i) packed_[i] = world_.pose_at(i, world_.time);
    });
  }
  void scan() override {
    for (std::uint64_t i = 0; i < packed_.size(); ++i) report({link::Native(i)}, packed_[i]);
  }

  Swarm& world_;
  std::vector<Pose> packed_;
};

Result time_swarm(const Trial& trial, const hal::Device& device, std::size_t count, bool packed = false) {
  Swarm world(count);
  const std::unique_ptr<link::Link> linked = packed ? std::make_unique<PackedSwarm>(world) : link::bullet(world);
  render::Scene scene;
  link::Mirror mirror(*linked, scene);
  render::Renderer renderer(device);
  const render::Camera camera{{0, 40, 220}, {}};

  constexpr int warm_up = 4;
  const int frames = trial.on_gpu() ? 61 : 7;
  std::vector<double> linking, recording, submitting, total;
  for (int frame = -warm_up; frame < frames; ++frame) {
    const double with_step = wall_seconds([&] {
      mirror.step(swarm_step);
      mirror.show(0.5F);
    });
    renderer.render(scene, camera, trial.on_gpu() ? 1920 : 160, trial.on_gpu() ? 1080 : 90);
    device.wait();
    if (frame < 0) continue;
    linking.push_back(with_step - world.last_step_seconds);
    recording.push_back(renderer.stats().cpu_seconds);
    submitting.push_back(renderer.stats().submit_seconds);
    total.push_back(linking.back() + recording.back());
  }

  bool verified = renderer.stats().visible_instances == count;
  for (std::size_t i = 0; i < count; ++i) {
    const Pose expected = world.pose_at(i, world.time - swarm_step / 2);
    verified =
        verified && length(mirror.pose(linked->bodies()[i].id) * Vec3{1, 1, 1} - expected * Vec3{1, 1, 1}) < 1e-3F;
  }

  const double to_ns_a_body = 1e9 / static_cast<double>(count);
  const double seconds = median(total);
  return {.variant = std::to_string(count) + " bodies",
          .value = seconds * to_ns_a_body,
          .verified = verified,
          .timing = {seconds, seconds, static_cast<std::uint64_t>(warm_up + frames)},
          .figures = {{"bodies", count},
                      {"link_ns", median(linking) * to_ns_a_body},
                      {"record_ns", median(recording) * to_ns_a_body},
                      {"driver_ns", median(submitting) * to_ns_a_body},
                      {"draw_calls", renderer.stats().draw_calls}}};
}

void scene_workload(Trial& trial) {
  const hal::Device device = open_to_render(trial.device.info());
  const std::size_t count = trial.small ? 10'000 : 100'000;
  const Result tenth = time_swarm(trial, device, count / 10);
  Result result = time_swarm(trial, device, count);
  const Result packed = time_swarm(trial, device, count, true);
  result.verified = result.verified && tenth.verified && packed.verified;
  result.figures.emplace_back("ns_packed", packed.value);
  result.figures.emplace_back("ns_with_a_tenth", tenth.value);
  result.figures.emplace_back("draw_calls_with_a_tenth", tenth.figures.back().second);
  trial.report(std::move(result));
}

const Registration scene_entry{{.name = "scene",
                                .summary = "Take 100,000 moving bodies from Bullet and record their frame",
                                .unit = "ns/body",
                                .run = scene_workload}};

}  // namespace
}  // namespace gimbal::bench
