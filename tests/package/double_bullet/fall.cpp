// Five balls fall for a second, which is enough of them for the link to read their poses in a batch.
#include <btBulletDynamicsCommon.h>
#include <gimbal/physics_link/bullet.hpp>

#include <deque>

static_assert(sizeof(btScalar) == sizeof(double));

int main() {
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher(&configuration);
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btSphereShape shape(0.25);
  std::deque<btRigidBody> balls;
  btDiscreteDynamicsWorld world(&dispatcher, &broadphase, &solver, &configuration);
  world.setGravity({0, -10, 0});
  for (int i = 0; i < 5; ++i) {
    balls.emplace_back(1, nullptr, &shape).translate({static_cast<double>(i), 0, 0});
    world.addRigidBody(&balls.back());
  }

  const auto link = gimbal::link::bullet(world);
  for (int step = 0; step < 100; ++step) link->step(0.01F);

  // Semi-implicit Euler falls g dt^2 n (n + 1) / 2.
  return link->poses().size() == 5 && length(link->poses()[3].position - gimbal::Vec3{3, -5.05F, 0}) < 1e-3F ? 0 : 1;
}
