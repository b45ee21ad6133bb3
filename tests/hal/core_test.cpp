// What the hal asks of a back end, seen from a fake one.
#include <bitset>
#include <random>

#include "fake_backend.hpp"
#include "support.hpp"

namespace gimbal::test {
namespace {

using Ints = hal::Buffer<int>;
using Signature = decltype(fake_kernel());

template <class... Arguments>
constexpr bool dispatches =
    requires(hal::Commands commands, Signature kernel, Arguments... given) { commands.dispatch(kernel, 1, given...); };
static_assert(dispatches<Ints, hal::View<int>, int> && dispatches<Ints, Ints, hal::Value<int>>);
static_assert(!dispatches<Ints, Ints> && !dispatches<hal::Buffer<float>, Ints, int> && !dispatches<Ints, int, Ints>);
static_assert(!dispatches<Ints, Ints, float> && !dispatches<Ints, Ints, hal::Value<float>>);
static_assert(sizeof(Ints) == 8 && sizeof(hal::Texture) == 8);

TEST(Hazards, IndependentCommandsGetNoBarrierAndImpliedEdgesAreDropped) {
  const hal::Device device = Fake::open();
  const Ints x = device.create_buffer<int>({.count = 4});
  const auto at = [&](int index) { return x.view(index, 1); };
  hal::Commands commands = device.record();
  commands.fill(at(0));
  commands.copy(at(0), at(1));
  commands.copy(at(0), at(2));
  commands.fill(at(3));
  commands.fill(x.view(0, 3));
  device.submit(commands);
  EXPECT_EQ(fake.last_order,
            (std::vector<Fake::Order>{{false, {}}, {true, {0}}, {false, {0}}, {false, {}}, {true, {2, 1}}}));
}

TEST(Hazards, EveryConflictIsOrderedBothWays) {
  constexpr std::size_t count = 700;  // Across two forced fences.
  const hal::Device device = Fake::open();
  const Ints x = device.create_buffer<int>({.count = 400});
  struct Move {
    int from, to, size;
  };
  std::vector<Move> moves;
  std::mt19937 random(5);
  hal::Commands commands = device.record();
  while (moves.size() < count) {
    const Move move{static_cast<int>(random() % 390), static_cast<int>(random() % 390),
                    1 + static_cast<int>(random() % 9)};
    if (std::abs(move.from - move.to) < move.size) continue;
    moves.push_back(move);
    commands.copy(x.view(move.from, move.size), x.view(move.to, move.size));
  }
  device.submit(commands);

  std::vector<std::bitset<count>> follows(count);
  std::size_t last_barrier = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::uint32_t before : fake.last_order[i].after) (follows[i] |= follows[before]).set(before);
    if (fake.last_order[i].barrier) last_barrier = i;
    for (std::size_t j = 0; j < i; ++j) {
      const auto meet = [&](int mine, int theirs) {
        return mine < theirs + moves[j].size && theirs < mine + moves[i].size;
      };
      if (!meet(moves[i].to, moves[j].to) && !meet(moves[i].to, moves[j].from) && !meet(moves[i].from, moves[j].to))
        continue;
      ASSERT_TRUE(follows[i][j]) << i << " does not follow " << j;
      ASSERT_GT(last_barrier, j) << "no barrier between " << j << " and " << i;
    }
  }
}

TEST(Queue, SubmittingWaitsOnlyWhenItIsFull) {
  const hal::Device device = Fake::open();
  hal::Commands commands = device.record();
  commands.fill(device.create_buffer<int>({.count = 1}));
  while (fake.submitted < hal::backend::max_in_flight) device.submit(commands);
  EXPECT_EQ(fake.completed, 0);
  device.submit(commands);
  EXPECT_EQ(fake.completed, 1);
}

TEST(Queue, OnlyRepeatedRecordingsGetAReplayAndOnlyChangesAPatch) {
  const hal::Device device = Fake::open();
  const Ints x = device.create_buffer<int>({.count = 2});
  hal::Value<int> value;
  hal::Commands commands = device.record();
  for (int frame = 0; frame < 3; ++frame) {
    commands.clear();
    commands.dispatch(fake_kernel(), 1, x.view(0, 1), x.view(1), value);
    device.submit(commands);
  }
  EXPECT_EQ(fake.replays_made, 0);
  device.submit(commands);
  device.submit(commands);
  EXPECT_EQ(fake.last_patches, 0);
  value.set(1);
  device.submit(commands);
  EXPECT_EQ(fake.last_patches, 1);
  EXPECT_EQ(fake.replays_made, 1);
}

TEST(Queue, MemoryStillInFlightIsReclaimedBeforeAnAllocationFails) {
  const hal::Device device = Fake::open();
  fake.memory_left = 1024;
  for (int round = 0; round < 5; ++round) device.destroy(device.create_buffer<char>({.count = 1000}));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "buffer 'big' of 2000 bytes",
                         [&] { device.create_buffer<char>({.count = 2000, .label = "big"}); }));
}

std::vector<int> run_small_job(const hal::Device& device) {
  const auto from = device.own(device.create_buffer<int>({.count = 3, .data = std::array{1, 2}}));
  const auto to = device.own(device.create_buffer<int>({.count = 3}));
  hal::Commands commands = device.record();
  commands.dispatch(fake_kernel(), 1, from, commands.scratch<int>(1), 0);
  commands.copy(from, to);
  for (int run = 0; run < 3; ++run) device.submit(commands);
  return device.read(to);
}

int calls_in_small_job() {
  run_small_job(Fake::open());
  return fake.calls;
}

TEST(Failures, EachAllocationAndSubmissionFailsCleanlyInTurn) {
  const int calls = calls_in_small_job();
  ASSERT_GT(calls, 10);
  for (int call = 1; call < calls; ++call) {
    {
      const hal::Device device = Fake::open();
      fake.fail_at = call;
      EXPECT_THROW(run_small_job(device), Error) << "call " << call;
      EXPECT_EQ(device.allocated_bytes(), 0) << "call " << call;
      EXPECT_EQ(run_small_job(device), (std::vector{1, 2, 0})) << "after call " << call;
    }
    EXPECT_EQ(fake.live_objects, 0) << "call " << call;
  }
}

TEST(Failures, ALostDeviceIsAnErrorAndLeaksNothing) {
  const int calls = calls_in_small_job();
  for (int call = 1; call < calls; ++call) {
    {
      const hal::Device device = Fake::open();
      fake.fail_at = call;
      fake.stays_failed = true;
      for (int attempt = 0; attempt < 2; ++attempt)
        EXPECT_TRUE(fails_with(ErrorCode::device_lost, "unplugged", [&] { run_small_job(device); })) << "call " << call;
    }
    EXPECT_EQ(fake.live_objects, 0) << "call " << call;
  }
}

TEST(Handles, OwnersFreeOnceAndKeepTheirDeviceOpen) {
  hal::Owned<Ints> outer;
  {
    const hal::Device device = Fake::open();
    auto inner = device.own(device.create_buffer<int>({.count = 4}));
    outer = device.own(device.create_buffer<int>({.count = 100}));
    outer = std::move(inner);
    EXPECT_EQ(device.allocated_bytes(), 16);
  }
  EXPECT_GT(fake.live_objects, 0);
  outer = {};
  EXPECT_EQ(fake.live_objects, 0);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_handle, "Device::open", [] { hal::Device().record(); }));
}

}  // namespace
}  // namespace gimbal::test
