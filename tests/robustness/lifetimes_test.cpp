// Objects that refer to others, when their owner moves, replaces or destroys those first.
#include "../physics_link/worlds.hpp"
#include "support.hpp"

#include <gimbal/particles/deformables.hpp>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/physics_link/mirror.hpp>
#include <gimbal/render/render.hpp>

#include <latch>
#include <thread>

namespace gimbal::test {
namespace {

testing::AssertionResult says_it_is_gone(const std::function<void()>& action) {
  return fails_with(ErrorCode::invalid_handle, "destroyed", action);
}

render::Model one_ball() { return {.nodes = {{}}, .meshes = {render::sphere_mesh()}, .parts = {{}}}; }

TEST(Lifetimes, AMirrorOfATemporaryLinkThrows) {
  render::Scene scene;
  link::Mirror mirror(*std::make_unique<link::fixtures::ToyLink>(), scene);
  EXPECT_TRUE(says_it_is_gone([&] { mirror.step(0.01F); }));
  EXPECT_TRUE(says_it_is_gone([&] { mirror.show(); }));
}

TEST(Lifetimes, AMirrorAndAnActorFollowAMovedSceneAndOutliveIt) {
  link::fixtures::ToyLink toy;
  toy.add(1);
  render::Scene first;
  link::Mirror mirror(toy, first);
  render::Actor actor(first, one_ball());

  render::Scene second = std::move(first);
  mirror.show();
  const render::Actor twin = actor;
  EXPECT_EQ(second.instance_count(), 3U);

  second = render::Scene();
  EXPECT_TRUE(says_it_is_gone([&] { actor.place({}); }));
  EXPECT_TRUE(says_it_is_gone([&] { mirror.show(); }));
  EXPECT_EQ(second.instance_count(), 0U);
}

TEST(Lifetimes, SolversFollowMovedCollidersAndNoticeLostOnes) {
  const hal::Device device = hal::Device::open({.backend = "check"});
  auto colliders = std::make_unique<particles::Colliders>(device);
  particles::Fluid fluid(device,
                         {.capacity = 8, .spacing = 0.1F, .tank = {{}, {1, 1, 1}}, .colliders = colliders.get()});
  fluid.fill({{}, {0.2F, 0.2F, 0.2F}});
  particles::Cloth triangle;
  triangle.positions = {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}};
  triangle.triangles = {0, 1, 2};
  particles::Deformables cloth(device, {.cloths = {triangle}, .colliders = colliders.get()});

  colliders = std::make_unique<particles::Colliders>(std::move(*colliders));
  fluid.step(0.01F);
  cloth.step(0.01F);
  EXPECT_EQ(fluid.desc().colliders, colliders.get());

  colliders.reset();
  EXPECT_TRUE(says_it_is_gone([&] { fluid.step(0.01F); }));
  EXPECT_TRUE(says_it_is_gone([&] { cloth.step(0.01F); }));
  EXPECT_EQ(fluid.count(), 8U);
}

using Opening = testing::TestWithParam<std::string>;

// It does not use OnDevice, since only the first opening in a process ever failed.
TEST_P(Opening, WorksOnThreeThreadsAtOnce) {
  std::array<std::string, 3> failures;
  std::latch ready(failures.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(failures.size());
    for (std::string& failure : failures) {
      threads.emplace_back([&] {
        ready.arrive_and_wait();
        try {
          hal::Device::open({.backend = GetParam()});
        } catch (const Error& error) {
          failure = error.what();
        }
      });
    }
  }

  if (std::ranges::count(failures, "") == 0) GTEST_SKIP() << failures[0];
  EXPECT_EQ(failures, (std::array<std::string, 3>{}));
}

GIMBAL_ON_COMPUTE_BACKENDS(Opening);

}  // namespace
}  // namespace gimbal::test
