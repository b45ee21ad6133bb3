#include "jobs.hpp"

#include <gimbal/compute/compute.hpp>
#include <gimbal/ml/ml.hpp>
#include <gimbal/ml/rl.hpp>
#include <gimbal/particles/deformables.hpp>
#include <gimbal/particles/surface.hpp>
#include <gimbal/render/render.hpp>
#include <gimbal/render/water.hpp>

namespace gimbal::test {
namespace {

Numbers numbers_in(const hal::Device& device, hal::View<float4> view) { return device.read(view.as<float>()); }

/// One shape of each kind round the origin, on a body that can be pushed.
particles::Colliders every_collider(const hal::Device& device) {
  using Kind = decltype(particles::ColliderShape::kind);
  const auto mesh = std::make_shared<const particles::ColliderMesh>(
      particles::ColliderMesh{{{-1, 0, -1}, {0, 0, 1}, {1, 0, -1}, {0, 1, 0}}, {0, 1, 3, 1, 2, 3, 2, 0, 3}});
  std::vector<particles::ColliderShape> shapes;
  for (const Kind kind : {Kind::sphere, Kind::box, Kind::capsule, Kind::cylinder, Kind::plane, Kind::hull,
                          Kind::triangles, Kind::height_field}) {
    const float x = 0.05F * static_cast<float>(shapes.size());
    shapes.push_back({.kind = kind, .size = {0.06F, 0.06F, 0.06F}, .pose = {{x, 0, 0.1F}}, .mesh = mesh});
  }
  particles::Colliders colliders(device, {.capacity = 9, .mesh_bytes = 1U << 16});
  colliders.set_shapes(shapes);
  colliders.set_bodies(std::array{particles::ColliderBody{.inverse_mass = 0.01F}});
  return colliders;
}

/// A point that its action pushes, whose episodes end both ways.
class Wander final : public rl::Environment {
  void reset(std::uint64_t seed, std::span<float> observation) override {
    std::ranges::fill(observation, place_ = rl::Noise(seed).uniform(-1, 1));
  }
  rl::Outcome step(std::span<const float> action, std::span<float> observation) override {
    std::ranges::fill(observation, place_ += action[0] / 2);
    return {.reward = -std::abs(place_), .terminated = std::abs(place_) > 1};
  }
  float place_ = 0;
};

const rl::PpoDesc small_ppo{.environments = 3, .horizon = 3, .hidden = {9}, .batch = 9, .epochs = 1};

template <class Desc> Numbers learn(const hal::Device& device, const rl::Spaces& spaces, const Desc& desc) {
  const rl::TaskDesc task{
      .name = "wander", .spaces = spaces, .episode_steps = 4, .make = [] { return std::make_unique<Wander>(); }};
  rl::Trainer trainer(device, task, desc, {.threads = 2});
  trainer.train(18);
  const rl::Progress progress = trainer.progress();
  return {static_cast<float>(progress.critic_loss), static_cast<float>(progress.entropy)};
}

}  // namespace

Numbers run_arrays(const hal::Device& device) {
  const compute::Array<float> x(device, 600);
  const compute::Matrix<float> product(device, 20, 20);
  const compute::Random random(device, 7);
  hal::Commands commands = device.record();
  random.normal(commands, x);
  compute::assign(commands, x, where(x > 0, x * 2, -x));
  compute::sort(commands, x);
  compute::inclusive_scan(commands, x, x);
  compute::gemm(commands, product, x.as_matrix(20, 30), x.as_matrix(30, 20), {.alpha = 1e-3F});
  for (int run = 0; run < 3; ++run) device.submit(commands);
  Numbers numbers = product.read();
  numbers.push_back(compute::sum(x));
  return numbers;
}

Numbers run_training(const hal::Device& device) {
  ml::Samples samples{.input_columns = 4};
  for (int i = 0; i < 4 * 12; ++i) samples.inputs.push_back(static_cast<float>(i * 7 % 11) / 11);
  for (int i = 0; i < 12; ++i) samples.targets.push_back(static_cast<float>(i % 3));
  const ml::Dataset data = ml::Dataset::upload(device, samples);
  const ml::Architecture architecture{
      4, {ml::linear(9), ml::layer_norm(), ml::tanh(), ml::dropout(0.2F), ml::softmax(), ml::linear(3)}};
  const ml::Network network(device, ml::Model::random(architecture, 1));
  for (const auto method : {ml::OptimizerDesc::Method::sgd, ml::OptimizerDesc::Method::adam}) {
    ml::Trainer trainer(network, data, {.batch = 5, .optimizer = {.method = method, .clip_norm = 1}});
    trainer.train(3);
    trainer.restore(trainer.checkpoint());
  }
  return network.predict(data.inputs);
}

Numbers run_convolutions(const hal::Device& device) {
  std::vector<std::uint8_t> pixels(std::size_t{4} * 3 * 7 * 5);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<std::uint8_t>(i * 37);
  const ml::Dataset data = ml::Dataset::upload_bytes(device, {3, 7, 5}, pixels, std::array{0.0F, 1.0F, 2.0F, 1.0F});
  const ml::Architecture architecture = ml::Architecture::parse(
      "3x7x5,conv:5:3,batch_norm,relu,max_pool:2,conv:36:3:2,prelu:36,max_pool:1,conv:36:2,conv:4:2,avg_pool:2:1:1,"
      "flatten,linear:3");
  const ml::Network network(device, ml::Model::random(architecture, 1));
  ml::Trainer(network, data, {.batch = 3, .augmentation = {1, true}}).train(1);
  return ml::predict(network, data);
}

Numbers run_sac(const hal::Device& device) {
  const rl::SacDesc desc{.environments = 3,
                         .horizon = 2,
                         .hidden = {12, 8, 7},
                         .batch = 5,
                         .updates_per_step = 0.2F,
                         .warmup = 6,
                         .capacity = 15};
  return learn(device, {.observations = 3, .actions = {{}, {}}}, desc);
}

Numbers run_ppo(const hal::Device& device) {
  return learn(device, {.observations = 3, .actions = {{}, {}}}, small_ppo);
}

Numbers run_ppo_on_choices(const hal::Device& device) {
  return learn(device, {.observations = 3, .choices = 3}, small_ppo);
}

Numbers run_fluid(const hal::Device& device) {
  particles::Colliders colliders = every_collider(device);
  particles::Fluid fluid(device, {.capacity = 160,
                                  .tank = {{0, 0, 0}, {0.4F, 0.4F, 0.2F}},
                                  .colliders = &colliders,
                                  .surface_tension = 0.5F,
                                  .second = particles::SecondLiquid{}});
  fluid.fill({{0, 0, 0}, {0.4F, 0.2F, 0.2F}});
  fluid.carve();
  fluid.set_emitters(std::array{particles::Emitter{{0.2F, 0.35F, 0.1F}, {0, -8, 0}, 0.05F}});
  fluid.set_drains(std::array{Bounds{{0, 0, 0}, {0.05F, 0.4F, 0.05F}}});
  for (int step = 0; step < 3; ++step) fluid.step(0.004F);
  fluid.set_emitters({});
  fluid.step(0.002F);

  const particles::SurfaceMesher mesher(device,
                                        {.bounds = fluid.desc().tank, .capacity = 600, .colliders = &colliders});
  hal::Commands commands = device.record();
  mesher.build(commands, fluid);
  device.submit(commands);

  Numbers numbers = numbers_in(device, fluid.positions());
  numbers.push_back(static_cast<float>(mesher.read().indices.size()));
  numbers.push_back(static_cast<float>(fluid.read_gauges({{Vec3{0.3F, 0, 0.1F}}})[0].depth));
  numbers.push_back(colliders.read_impulses()[0].linear.y);
  return numbers;
}

Numbers run_deformables(const hal::Device& device) {
  particles::Colliders colliders = every_collider(device);
  particles::Cloth cloth = particles::sheet({{0, 0.06F, 0}, {0.4F, 0, 0}, {0, 0, 0.2F}, 9, 4});
  cloth.pins = {0};
  particles::Deformables solver(device,
                                {.cloths = {cloth},
                                 .soft_bodies = {particles::soft_box({{0, 0.05F, 0}, {0.2F, 0.15F, 0.2F}}, 0.1F)},
                                 .colliders = &colliders,
                                 .self_collision = true});
  solver.set_wind({1, 0, 0}, 0.5F);
  solver.move_pin(0, {0, 0.07F, 0});
  for (int step = 0; step < 3; ++step) solver.step(0.002F);
  particles::SolverGroup(device, colliders, {&solver.solver()}).step(0.002F);
  return numbers_in(device, solver.positions());
}

Numbers run_rendering(const hal::Device& device) {
  const auto drops = device.own(device.create_buffer<float4>({.count = 8}));
  render::Scene scene;
  scene.add({scene.add_mesh(render::plane_mesh(1)), scene.add_material({})});
  scene.particles.push_back({.positions = drops});
  scene.passes.push_back(render::water_pass({.positions = drops}));
  scene.debug.line({}, {1, 1, 1});
  render::Renderer renderer(device);
  renderer.settings = render::preset(render::Quality::high);
  Numbers numbers;
  for (const std::uint32_t side : {16, 16, 24}) {
    const hal::Texture picture = renderer.render(scene, {.position = {0, 2, 5}}, side, side);
    numbers.push_back(static_cast<float>(render::read_image(device, picture).pixels.size()));
    numbers.push_back(static_cast<float>(renderer.stats().draw_calls));
  }
  return numbers;
}

}  // namespace gimbal::test
