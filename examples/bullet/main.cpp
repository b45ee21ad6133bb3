// A whole demo: a window, cameras, a panel, dragging and every flag come with it.
#include <btBulletDynamicsCommon.h>
#include <gimbal/physics_link/bullet.hpp>
#include <gimbal/sandbox/sandbox.hpp>

using namespace gimbal;

struct World {
  std::vector<std::unique_ptr<btRigidBody>> bodies;
  btBoxShape ground{{40, 1, 40}}, plank{{1.5F, 0.25F, 0.45F}};
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btDiscreteDynamicsWorld dynamics{&dispatcher, &broadphase, &solver, &configuration};

  void add(btCollisionShape& shape, float mass, const Pose& pose) {
    btVector3 inertia;
    shape.calculateLocalInertia(mass, inertia);
    bodies.push_back(std::make_unique<btRigidBody>(mass, nullptr, &shape, inertia));
    bodies.back()->setWorldTransform(link::to_bullet(pose));
    dynamics.addRigidBody(bodies.back().get());
  }
};

void tower(sandbox::Stage& stage) {
  auto& world = stage.keep<World>();
  world.add(world.ground, 0, {{0, -1, 0}});
  for (int level = 0, levels = stage.slider("levels", 12, 1, 30); level < levels; ++level) {
    const Quat turn = axis_angle({0, 1, 0}, 1.5708F * level);
    for (const float side : {-1, 0, 1}) world.add(world.plank, 1, {turn * Vec3{0, 0.25F + 0.5F * level, side}, turn});
  }
  stage.link(link::bullet(world.dynamics));
  stage.camera().look_at({8, 6, 12}, {0, 3, 0});
}

const sandbox::Demo entry{"tower", "Planks to pull out with the mouse", tower};

int main(int argc, char** argv) { return sandbox::run(argc, argv); }
