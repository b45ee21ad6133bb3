// What recording costs: a frame's time, the file's size, and the time to seek in it.
#include "recording/file.hpp"
#include "recording/player.hpp"
#include "workload.hpp"

#include <btBulletDynamicsCommon.h>
#include <gimbal/physics_link/bullet.hpp>
#include <gimbal/physics_link/recorder.hpp>
#include <gimbal/render/renderer.hpp>
#include <gimbal/support/paths.hpp>

#include <random>

namespace gimbal::bench {
namespace {

constexpr float drift_step = 1.F / 60;

/// Boxes that drift and tumble in Bullet. Few ever touch, so the engine's step is about as short as it can be.
struct DriftingBoxes {
  explicit DriftingBoxes(std::size_t count) {
    world.setGravity({0, 0, 0});
    const std::vector<float> random = random_floats(9 * count, 5, -1, 1);
    for (const float* r = random.data(); boxes.size() < count; r += 9) {
      btRigidBody& box = *boxes.emplace_back(std::make_unique<btRigidBody>(1, nullptr, &shape, btVector3(1, 1, 1)));
      box.setCenterOfMassTransform(link::to_bullet(Pose{Vec3{r[0], r[1], r[2]} * 60}));
      box.setLinearVelocity({r[3], r[4], r[5]});
      box.setAngularVelocity({r[6], r[7], r[8]});
      box.setActivationState(DISABLE_DEACTIVATION);
      world.addRigidBody(&box);
    }
    link = link::bullet(world);
  }

  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btBoxShape shape{{0.15F, 0.15F, 0.2F}};
  std::vector<std::unique_ptr<btRigidBody>> boxes;
  btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
  std::unique_ptr<link::Link> link;
};

struct ScratchFile {
  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }
  double size() const { return static_cast<double>(std::filesystem::file_size(path)); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("gimbal-bench-" + std::to_string(std::random_device()()) + ".rec");
};

/// The longest of some jumps to random steps, each of which must show what the engine had then.
double slowest_seek(const link::recording::Archive& archive, const std::vector<std::uint64_t>& hashes, bool& verified) {
  link::recording::Player player(archive);
  player.seek(0, false);
  double slowest = 0;
  for (const std::uint32_t word : random_words(40, 9)) {
    const std::size_t step = word % hashes.size();
    slowest = std::max(slowest, wall_seconds([&] { player.seek(archive.find_step(step), false); }));
    verified = verified && player.worlds.links()[0]->state_hash() == hashes[step];
  }
  return slowest;
}

void record_workload(Trial& trial) {
  const hal::Device device = open_to_render(trial.device.info());
  const std::size_t count = trial.small ? 1000 : 10'000;
  const int frames = trial.small || !trial.on_gpu() ? 16 : 400, resting_steps = trial.small ? 16 : 1500;
  DriftingBoxes boxes(count);
  const ScratchFile file;
  link::Recorder recorder(*boxes.link, utf8_text(file.path));

  // Frames with and without recording take turns on one world. A step that is left out is no step to the file.
  render::Renderer renderer(device);
  const auto time_frame = [&](const std::function<void()>& step) {
    return wall_seconds([&] {
      step();
      renderer.render(recorder.scene(), {{0, 40, 260}, {}}, trial.on_gpu() ? 1920 : 160, trial.on_gpu() ? 1080 : 90);
      device.wait();
    });
  };
  std::vector<std::uint64_t> hashes{boxes.link->state_hash()};
  const auto record_step = [&] { recorder.step(drift_step); };
  std::vector<double> plain, recorded;
  double first_size = 0;
  for (int frame = 0; frame <= frames; ++frame) {
    recorded.push_back(time_frame(record_step));
    hashes.push_back(boxes.link->state_hash());
    plain.push_back(time_frame([&] {
      recorder.mirror().step(drift_step);
      recorder.mirror().show();
    }));
    if (frame == 0) first_size = file.size();
  }
  const double moving_size = file.size();

  // Then all sleep but one, which makes the longest chains of changes.
  for (const auto& box : std::span(boxes.boxes).subspan(1)) box->forceActivationState(DISABLE_SIMULATION);
  boxes.world.setForceUpdateAllAabbs(false);
  double settled_size = 0;
  for (int step = -2; step < resting_steps; ++step) {
    if (step == 0) settled_size = file.size();
    record_step();
    hashes.push_back(boxes.link->state_hash());
  }
  recorder.finish();

  std::optional<link::recording::FileArchive> archive;
  const double open_seconds = wall_seconds([&] { archive.emplace(utf8_text(file.path)); });
  Result result{.variant = std::to_string(count) + " bodies",
                .value = 100 * (median(recorded) / median(plain) - 1),
                .verified = true};
  result.timing = {median(recorded), median(recorded), recorded.size()};
  result.figures = {{"frame_ms", 1e3 * median(plain)},
                    {"added_ms", 1e3 * (median(recorded) - median(plain))},
                    {"bytes_a_body", (moving_size - first_size) / frames / static_cast<double>(count)},
                    {"bytes_a_step_at_rest", (file.size() - settled_size) / resting_steps},
                    {"open_ms", 1e3 * open_seconds},
                    {"seek_ms", 1e3 * slowest_seek(*archive, hashes, result.verified)}};
  trial.report(std::move(result));
}

const Registration record_entry{{.name = "record",
                                 .summary = "Record 10,000 moving bodies, and seek in the file",
                                 .unit = "% of a frame",
                                 .run = record_workload}};

}  // namespace
}  // namespace gimbal::bench
