// The link for a new engine. The first three overrides show its world; the other three let the mouse drag its balls.
#include <gimbal/sandbox/sandbox.hpp>

#include "toy.hpp"

using namespace gimbal;

namespace {

/// Names the floor 0, and each ball its index plus 1.
class ToyLink final : public link::Link {
public:
  explicit ToyLink(toy::World& world) : Link("Toy", link::Axis::z), world_(world) {}

  void advance(float seconds) override { world_.step(seconds); }

  void scan() override {
    report({.motion = link::Motion::fixed}, {});
    for (std::size_t i = 0; i < world_.balls.size(); ++i) report({link::Native(i + 1)}, {world_.balls[i].position});
  }

  link::Shape shape(const link::Body& body) override {
    if (body.motion == link::Motion::fixed)
      return {{.kind = link::PartKind::plane, .pose = {{}, link::turn_y_to({0, 0, 1})}}};
    const float radius = ball(body).radius;
    return {{link::PartKind::sphere, {radius, radius, radius}}};
  }

  link::Dynamics dynamics(const link::Body& body) const override {
    if (body.motion == link::Motion::fixed) return {};
    return {ball(body).position, ball(body).velocity, {}, ball(body).inverse_mass()};
  }

  void apply_impulse(const link::Body& body, const link::Impulse& impulse) override {
    if (body.motion != link::Motion::fixed) ball(body).velocity += impulse.linear * ball(body).inverse_mass();
  }

  std::optional<link::NativeHit> cast(const Ray& ray, float reach) override {
    std::optional<link::NativeHit> nearest;
    for (std::size_t i = 0; i < world_.balls.size(); ++i) {
      const Vec3 offset = world_.balls[i].position - ray.origin;
      const float along = dot(offset, ray.direction);
      const float spare = world_.balls[i].radius * world_.balls[i].radius - dot(offset, offset) + along * along;
      if (spare < 0) continue;
      const float distance = along - std::sqrt(spare);
      if (distance < 0 || distance > reach) continue;
      nearest = {link::Native(i + 1), normalize(ray.direction * distance - offset), distance};
      reach = distance;
    }
    return nearest;
  }

private:
  toy::Ball& ball(const link::Body& body) const { return world_.balls[body.native.value - 1]; }
  toy::World& world_;
};

void rain(sandbox::Stage& stage) {
  auto& world = stage.keep<toy::World>();
  for (int i = 0, count = stage.slider("balls", 80, 1, 500); i < count; ++i)
    world.balls.push_back({{2 * std::cos(2.4F * i), 2 * std::sin(2.4F * i), 1 + 0.3F * i}, {}, 0.3F + 0.1F * (i % 4)});
  stage.link(std::make_unique<ToyLink>(world));
  stage.camera().look_at({0, 7, 17}, {0, 2, 0});
}

const sandbox::Demo entry{"rain", "Balls in an engine of 40 lines", rain};

}  // namespace

int main(int argc, char** argv) { return sandbox::run(argc, argv); }
