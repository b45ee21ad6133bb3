#include "recording/capture.hpp"
#include "recording/difference.hpp"
#include "recording/file.hpp"
#include "recording/history.hpp"
#include "recording/player.hpp"
#include "worlds.hpp"

#include <gimbal/physics_link/recorder.hpp>
#include <gimbal/support/files.hpp>

#include <filesystem>
#include <random>

namespace gimbal::link::fixtures {
namespace {

using namespace recording;

constexpr float tick = 1.F / 60;

/// Tables that grow, shrink, change a little or wholly, and go, beside a plain copy of each moment.
std::vector<std::map<Key, Bytes>> write_random_tables(Sink& sink, int moments) {
  std::mt19937 random(11);
  TableWriter writer(sink);
  std::vector<std::map<Key, Bytes>> truth;
  std::map<Key, Bytes> tables;
  for (std::uint64_t step = 0; step < static_cast<std::uint64_t>(moments); ++step) {
    const Key key = key_of(Kind::mesh, random() % 4);
    Bytes& table = tables[key];
    if (random() % 12 == 0)
      table.resize(std::size_t{4} * (random() % 5 == 0 ? 0 : random() % (step % 97 == 0 ? 90'000 : 400)));
    for (std::size_t changes = random() % 9 == 0 ? table.size() : random() % 4; changes > 0 && !table.empty();
         --changes)
      table[random() % table.size()] = static_cast<std::byte>(random());

    writer.put(key, table);
    writer.commit({.step = step});
    truth.push_back(tables);
  }
  return truth;
}

void expect_tables(const Archive& archive, const std::vector<std::map<Key, Bytes>>& truth) {
  std::mt19937 random(5);
  TableReader reader(archive);
  for (std::size_t i = 0, moment = 0; i < 400; ++i) {
    moment = (i % 3 == 0 ? random() : moment + 1) % archive.moment_count();
    reader.seek(moment);
    for (const auto& [key, table] : truth[archive.moment(moment).step])
      ASSERT_TRUE(std::ranges::equal(reader.table(key), table)) << moment;
  }
}

class Recording : public testing::Test {
protected:
  /// Boxes that drift, a hull that leaves at step 10, a sheet, a ball that comes at step 20, and a layer.
  static std::vector<std::uint64_t> record_toy(const std::string& to,
                                               const std::function<void(ToyLink&, int)>& meddle = {}) {
    ToyLink link(Axis::z);
    for (std::uint64_t i = 1; i <= 3; ++i) link.add(i, box(), {{2.F * i, 0, 1}}).velocity = {0, 0.5F * i, 0};
    const Geometry corner{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 1, 2, 1, 2, 3}};
    link.add(4, {{.kind = PartKind::hull, .geometry = std::make_shared<const Geometry>(corner)}}, {{-2, 0, 1}});
    ToyLink::Thing& sheet =
        link.add(5, {{.kind = PartKind::triangles, .geometry = std::make_shared<const Geometry>(corner)}});
    sheet.state.motion = Motion::deforming;
    sheet.points = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    link.set_body_name(Native(std::uint64_t{2}), "second");
    link.add_layer({"trail", {1, 0, 0}, [&link](DebugLines& out) {
                      out.labels.push_back({link.poses()[0].position, "first"});
                    }});

    Recorder recorder(link, to, {.title = "toy", .details = true});
    const render::TextureId checks = recorder.scene().add_texture({2, 1, {255, 0, 0, 255, 0, 0, 255, 255}});
    recorder.mirror().set_look(Native(std::uint64_t{1}),
                               {.material = recorder.scene().add_material({.color_texture = checks})});
    link.refresh();
    std::vector<std::uint64_t> hashes{link.state_hash()};
    for (int step = 1; step <= 30; ++step) {
      if (step == 10) link.things.erase(link.things.begin() + 3);
      if (step == 20) link.add(6, sphere(1), {{0, 0, 5}});
      if (meddle) meddle(link, step);
      recorder.report("half", step / 2.0);
      recorder.scene().debug.text({0, 3, 0}, "step " + std::to_string(step));
      recorder.step(tick);
      hashes.push_back(link.state_hash());
    }
    return hashes;
  }

  /// By closed forms, so that it holds for the stored fixture too.
  static void expect_toy(const std::string& from) {
    const FileArchive archive(from);
    EXPECT_FALSE(archive.cut_short());
    Player player(archive);
    for (const int step : {30, 3, 15, 9, 10, 20}) {
      player.seek(archive.find_frame(step), true);
      ReplayLink& link = *player.worlds.links()[0];
      const float time = step * tick;
      EXPECT_EQ(player.worlds.about().title, "toy");
      EXPECT_EQ(link.up(), Axis::z);
      EXPECT_EQ(link.bodies().size(), step >= 10 && step < 20 ? 4U : 5U);
      EXPECT_EQ(player.scene.instance_count(), link.bodies().size());
      EXPECT_TRUE(near(link.pose(BodyId{2}).position, {4, time, 1}));
      EXPECT_EQ(link.body_name(*link.find(BodyId{2})), "second");
      EXPECT_TRUE(near(link.points(BodyId{5})[1], {1, time, 0}));
      if (step < 10) {
        EXPECT_EQ(link.shape(*link.find(BodyId{4})).at(0).geometry->positions.size(), 4U);
      }

      DebugLines lines;
      EXPECT_EQ(link.draw_layer("trail", lines)->color, (Color{1, 0, 0}));
      EXPECT_TRUE(near(lines.labels.at(0).at, {2, time / 2, 1}));
      EXPECT_EQ(player.figures.value.at(0).value, step / 2.0);
      EXPECT_EQ(std::get<3>(DebugData::of(player.scene.debug)), "step " + std::to_string(step) + '\0');
      EXPECT_EQ(render::detail::SceneData::of(player.scene).textures.size(), 1U);
    }
  }

  Bytes contents() const { return gimbal::detail::read_file(path, 1 << 24); }
  void replace(std::span<const std::byte> bytes) const {
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }

  test::TemporaryFolder folder;
  const std::string path = folder / "run.rec";
};

TEST_F(Recording, TablesComeBackFromAFileInAnyOrder) {
  FileWriter file(path);
  const auto truth = write_random_tables(file, 1500);
  expect_tables(FileArchive(path), truth);
}

TEST_F(Recording, AHistoryKeepsTheLatestMomentsWhole) {
  for (const std::size_t budget : {2'000, 50'000, 50'000'000}) {
    History history(budget);
    const auto truth = write_random_tables(history, 1500);
    EXPECT_EQ(history.moment(history.moment_count() - 1).step, 1499U);
    EXPECT_EQ(history.moment_count() == 1500, budget == 50'000'000);
    expect_tables(history, truth);
  }
}

TEST_F(Recording, ReplaysEveryBitWithNoDeviceAndRepeatsItsFile) {
  const std::vector<std::uint64_t> hashes = record_toy(path);
  expect_toy(path);
  const Bytes first = contents();
  {
    const FileArchive archive(path);
    WorldReplay replay(archive);
    for (std::size_t step = hashes.size(); step-- > 0;) {
      replay.seek(archive.find_step(step));
      EXPECT_EQ(replay.links()[0]->state_hash(), hashes[step]) << step;
    }
  }

  record_toy(path);
  EXPECT_EQ(contents(), first);
  if (const char* keep = std::getenv("GIMBAL_WRITE_FIXTURE")) gimbal::detail::write_file(keep, first);
}

TEST_F(Recording, FormatOneStillOpens) { expect_toy(GIMBAL_LINK_FIXTURES "/toy-format-1.rec"); }

TEST_F(Recording, OneCutAnywherePlaysUpToTheCut) {
  const std::vector<std::uint64_t> hashes = record_toy(path);
  const Bytes whole = contents();
  std::uint64_t last_step = 0;
  for (std::size_t size = whole.size() / 2; size < whole.size(); size += 53)
    for (const std::size_t zeros : {0, 4096}) {
      Bytes cut(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(size));
      cut.resize(size + zeros);
      replace(cut);
      const FileArchive archive(path);
      WorldReplay replay(archive);
      replay.seek(archive.moment_count() - 1);
      ASSERT_TRUE(archive.cut_short());
      ASSERT_EQ(replay.links()[0]->state_hash(), hashes[replay.moment().step]);
      ASSERT_GE(replay.moment().step + 1, std::exchange(last_step, replay.moment().step));
    }
  EXPECT_GE(last_step, 29U);
}

TEST_F(Recording, DamageIsRefusedOnOpening) {
  record_toy(path);
  const Bytes whole = contents();
  const auto open = [&] { FileArchive{path}; };
  for (std::size_t at = 16; at < whole.size(); at += 41) {
    Bytes damaged = whole;
    damaged[at] ^= std::byte{0x10};
    replace(damaged);
    ASSERT_TRUE(test::fails_with(ErrorCode::bad_file, "run.rec is damaged", open)) << at;
  }

  Bytes other = whole;
  other[8] = std::byte{2};
  replace(other);
  EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, "format 2", open));
  replace({});
  EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, "not a Gimbal recording", open));

  Header huge{.key = key_of(Kind::mesh), .payload_size = 3U << 30};
  seal(huge, {});
  other.assign(whole.begin(), whole.begin() + 16);
  std::ranges::copy(std::as_bytes(std::span(&huge, 1)), std::back_inserter(other));
  replace(other);
  EXPECT_TRUE(test::fails_with(ErrorCode::limit_exceeded, "1 GiB", open));
}

TEST_F(Recording, AnOldFileIsKeptUntilTheNewOneIsWhole) {
  record_toy(path);
  ToyLink link;
  Recorder recorder(link, path);
  recorder.step(tick);
  expect_toy(path + ".previous");
  EXPECT_TRUE(FileArchive(path).cut_short());

  recorder.finish();
  EXPECT_FALSE(std::filesystem::exists(path + ".previous"));
  EXPECT_TRUE(test::fails_with(ErrorCode::invalid_argument, "finished", [&] { recorder.step(tick); }));
}

TEST_F(Recording, MovingBodiesCostUnder32BytesAndRestingOnesNothing) {
  ToyLink link;
  for (std::uint64_t i = 1; i <= 2000; ++i) link.add(i);
  Recorder recorder(link, path);
  const auto bytes_a_step = [&](bool moving) {
    const auto before = std::filesystem::file_size(path);
    for (int step = 0; step < 10; ++step) {
      for (ToyLink::Thing& thing : link.things)
        if (moving) thing.pose = Pose{{1, 2, 3}, axis_angle({1, 2, 3}, 0.1F)} * thing.pose;
      recorder.step(tick);
    }
    return (std::filesystem::file_size(path) - before) / 10;
  };

  bytes_a_step(true);
  EXPECT_LE(bytes_a_step(true), 32U * 2000);
  EXPECT_LE(bytes_a_step(false), 80U);
}

TEST_F(Recording, ComparingNamesWhatFirstDiffers) {
  record_toy(path);
  const auto difference = [&](const std::function<void(ToyLink&)>& change) {
    record_toy(folder / "other.rec", [&](ToyLink& link, int step) { step == 17 ? change(link) : void(); });
    const auto found = first_difference(FileArchive(path), FileArchive(folder / "other.rec"));
    return found ? std::tuple(found->step, found->body, found->cause)
                 : std::tuple(std::uint64_t{0}, BodyId::none, Difference::Cause::worlds);
  };

  using enum Difference::Cause;
  EXPECT_EQ(difference([](ToyLink&) {}), std::tuple(0, BodyId::none, worlds));
  EXPECT_EQ(difference([](ToyLink& link) { link.things[1].pose.position.z = std::nextafter(1.F, 2.F); }),
            std::tuple(17, BodyId{2}, pose));
  EXPECT_EQ(difference([](ToyLink& link) { link.things[3].points[2][0] += 1e-6; }),
            std::tuple(17, BodyId{5}, vertices));
  EXPECT_EQ(difference([](ToyLink& link) { link.things.erase(link.things.begin() + 2); }),
            std::tuple(17, BodyId{3}, presence));
  EXPECT_EQ(difference([](ToyLink& link) { link.add(99); }), std::tuple(17, BodyId{6}, presence));
}

// In a stack, the step spreads a push to every body, so the poses alone cannot say which one it was given to.
TEST_F(Recording, OneTinyImpulseIsFoundAtItsStepAndBodyInEveryEngine) {
  if (engines().empty()) GTEST_SKIP() << "no link was built";
  for (const auto& [engine, make_world] : engines()) {
    const auto record = [&, make = make_world](const std::string& to, int pushed) {
      const std::unique_ptr<World> world = make({0, -9.81F, 0});
      world->add(plane(), 0, {});
      std::vector<Native> stack;
      stack.reserve(6);
      for (int i = 0; i < 6; ++i) stack.push_back(world->add(box(), 1, {{0.05F * i, 0.5F + 1.02F * i, 0}}));
      const std::unique_ptr<Link> link = world->make_link();

      Recorder recorder(*link, to);
      for (int step = 1; step <= 25; ++step) {
        if (step == 18 && pushed >= 0) link->apply_impulse(*link->find(stack[pushed]), {{1e-7F, 0, 0}});
        recorder.step(tick);
      }
      return pushed >= 0 ? link->find(stack[pushed])->id : BodyId::none;
    };

    record(path, -1);
    for (const int pushed : {0, 3, 5}) {
      const BodyId body = record(folder / "other.rec", pushed);
      const Difference found = first_difference(FileArchive(path), FileArchive(folder / "other.rec")).value();
      EXPECT_EQ(found.step, 18U) << engine;
      EXPECT_EQ(found.body, body) << engine;
    }
  }
}

}  // namespace
}  // namespace gimbal::link::fixtures
