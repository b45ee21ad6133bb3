#pragma once

#include <gimbal/physics_link/link.hpp>
#include <support.hpp>

#include <map>

namespace gimbal::link::fixtures {

/// The few things that the shared suite builds, done with one engine's own API.
class World {
public:
  virtual ~World() = default;
  /// A mass of 0 makes it fixed. A height field's geometry is a grid of 4 by 4 points, 1 apart and centred.
  virtual Native add(const Shape& shape, float mass, const Pose& pose) = 0;
  /// Frees the body, so that its address can be used again.
  virtual void remove(Native body) = 0;
  /// For an engine that keeps removed bodies until its next step.
  virtual void finish_removing() {}
  virtual void set_shape(Native body, const Shape& shape) = 0;
  /// A ball joint to a fixed point of the world.
  virtual void pin(Native body, Vec3 point) = 0;
  /// A hinge about z at the origin, that stops at -0.3 and 0.9. Returns false if the engine has no such `kind` of one.
  virtual bool hinge(Native /*body*/, int /*kind*/) { return false; }
  virtual std::unique_ptr<Link> make_link() = 0;
};

using WorldMaker = std::unique_ptr<World> (*)(Vec3 gravity);
/// The engines that were built, by name.
inline std::map<std::string, WorldMaker>& engines() {
  static std::map<std::string, WorldMaker> makers;
  return makers;
}

inline Shape box(Vec3 half = {0.5F, 0.5F, 0.5F}) { return {{PartKind::box, half}}; }
inline Shape sphere(float radius) { return {{PartKind::sphere, {radius, radius, radius}}}; }
inline Shape plane() { return {{PartKind::plane}}; }

inline testing::AssertionResult near(Vec3 actual, Vec3 expected, float tolerance = 1e-4F) {
  if (length(actual - expected) <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "(" << actual.x << ", " << actual.y << ", " << actual.z << ") is not ("
                                     << expected.x << ", " << expected.y << ", " << expected.z << ")";
}

/// How far a shape reaches along a unit direction, from the closed form of each kind of part.
float reach_along(const Shape& shape, Vec3 direction);

/// An engine with no forces, that has only what a link must have.
class ToyLink : public Link {
public:
  struct Thing {
    BodyState state;
    Pose pose;
    Shape shape = box();
    Vec3 velocity;
    std::vector<std::array<double, 4>> points;
  };

  explicit ToyLink(Axis axis = Axis::y) : Link("toy", axis) {}
  Thing& add(std::uint64_t name, Shape parts = box(), const Pose& at = {}) {
    return things.emplace_back(Thing{{Native(name)}, at, std::move(parts)});
  }
  Shape shape(const Body& body) override { return things[&body - bodies().data()].shape; }
  VertexArray vertices(const Body& body) const override {
    const auto& points = things[&body - bodies().data()].points;
    return {points.data(), points.size(), sizeof points[0], true};
  }

  std::vector<Thing> things;

private:
  void advance(float seconds) override {
    for (Thing& thing : things) {
      thing.pose.position += thing.velocity * seconds;
      for (auto& point : thing.points) point[1] += seconds;
    }
  }
  void scan() override {
    for (const Thing& thing : things) report(thing.state, thing.pose);
  }
};

}  // namespace gimbal::link::fixtures
