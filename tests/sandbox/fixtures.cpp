#include "fixtures.hpp"

namespace gimbal::test {
namespace {

class DriftLink final : public link::Link {
public:
  explicit DriftLink(Drift& world) : Link("drift", link::Axis::y), world_(world) {
    add_layer({"halo", {1, 0, 1}, [this](link::DebugLines& out) {
                 out.points.push_back(world_.balls[0].position + Vec3{0, 2, 0});
               }});
  }

  link::Shape shape(const link::Body&) override { return {{.kind = link::PartKind::sphere}}; }
  link::Dynamics dynamics(const link::Body& body) const override {
    return {.center_of_mass = ball(body).position, .velocity = ball(body).velocity, .inverse_mass = 1};
  }
  void apply_impulse(const link::Body& body, const link::Impulse& impulse) override {
    ball(body).velocity += impulse.linear;
  }
  bool place_body(const link::Body& body, const Pose& pose) override {
    ball(body).position = pose.position;
    return true;
  }
  link::BodyActivity body_activity(const link::Body& body) const override { return {ball(body).velocity == Vec3{}}; }
  void body_fields(const link::Body&, std::vector<link::BodyField>& out) const override {
    out.push_back({"age", 1.0 * world_.steps});
  }

private:
  static link::Native native(std::size_t index) { return link::Native(std::uint64_t{index} + 1); }
  Drift::Ball& ball(const link::Body& body) const { return world_.balls[body.native.value - 1]; }

  void advance(float seconds) override {
    ++world_.steps;
    if (world_.during_step) world_.during_step();
    for (Drift::Ball& each : world_.balls) each.position += each.velocity * seconds;
  }
  void scan() override {
    for (std::size_t i = 0; i < world_.balls.size(); ++i)
      report({.native = native(i)}, {world_.balls[i].position, world_.balls[i].rotation});
    if (world_.repeats_first_ball) report({.native = native(0)}, {});
  }
  std::optional<link::NativeHit> cast(const Ray& ray, float) override {
    const Vec3 to_center = world_.balls[0].position - ray.origin;
    const float along = dot(to_center, ray.direction);
    const float inside = 1 - dot(to_center, to_center) + along * along;
    if (inside < 0) return {};
    return link::NativeHit{native(0), -ray.direction, along - std::sqrt(inside)};
  }
  std::optional<link::Native> add_ball(const link::Ball& thrown, std::size_t) override {
    world_.balls.push_back({thrown.position, thrown.velocity});
    return native(world_.balls.size() - 1);
  }

  Drift& world_;
};

}  // namespace

std::unique_ptr<link::Link> link_to(Drift& world) { return std::make_unique<DriftLink>(world); }

Drift& add_drift(sandbox::Stage& stage, bool with_settings) {
  auto& world = stage.keep<Drift>();
  std::unique_ptr<link::Link> link = link_to(world);
  if (with_settings) link->add_engine_setting(link::whole_setting("iterations", world.iterations, 1, 100));
  stage.link(std::move(link));
  stage.camera().look_at({0, 0, 10}, {0, 0, 0});
  return world;
}

Driver::Driver(const sandbox::Options& options, sandbox::Platform* platform)
    : app(options, platform), shell(sandbox::detail::Shell::of(app)) {
  shell.panels.on_control = [this](std::string_view name, hal::Rect area) { controls[std::string(name)] = area; };
}

void Driver::frames(int count, double seconds) {
  for (int i = 0; i < count; ++i) app.frame(seconds);
}

void Driver::tap(sandbox::Key key) {
  app.event(sandbox::KeyEvent{key, true});
  app.event(sandbox::KeyEvent{key, false});
}

void Driver::click(Vec2 at) {
  app.event(sandbox::PointerEvent{at});
  tap(sandbox::Key::mouse_left);
  frames(5);
}

Vec2 Driver::center(const std::string& control) const {
  const hal::Rect area = controls.at(control);
  return {static_cast<float>(2 * area.x + area.width) / 2, static_cast<float>(2 * area.y + area.height) / 2};
}

std::string Driver::notices() const {
  std::string all;
  for (const auto& notice : shell.session().around.notices.shown) all += notice.text + "\n";
  return all;
}

sandbox::Options tiny(const std::string& demo) { return {.demo = demo, .display = {64, 48}, .ui = false}; }

std::uint32_t pixel_at(const render::Image& image, int x, int y) {
  const std::uint8_t* pixel = &image.pixels.at(4 * (static_cast<std::size_t>(y) * image.width + x));
  return static_cast<std::uint32_t>(pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
}

int count_pixels(const render::Image& image, std::uint32_t color) {
  int count = 0;
  for (int y = 0; y < static_cast<int>(image.height); ++y)
    for (int x = 0; x < static_cast<int>(image.width); ++x) count += pixel_at(image, x, y) == color ? 1 : 0;
  return count;
}

}  // namespace gimbal::test
