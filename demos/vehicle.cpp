#include "vehicle.hpp"

namespace gimbal::demos {
namespace {

constexpr float wheel_radius = 0.46F;

float track_radius(float angle) { return 36 + 4 * std::sin(3 * angle); }
float off_track(float x, float z) { return std::abs(std::hypot(x, z) - track_radius(std::atan2(z, x))); }

/// A solid that is the same on both sides: each point is given once, with x positive.
render::Mesh mirrored_hull(std::vector<Vec3> points) {
  for (std::size_t i = points.size(); i-- > 0;) points.push_back(points[i] * Vec3{-1, 1, 1});
  return render::hull_mesh(points);
}

std::shared_ptr<render::Model> car_model() {
  const render::Material paint{.color = link::palette(0), .roughness = 0.25F};
  auto car = std::make_shared<render::Model>();
  add_part(*car,
           mirrored_hull({{0.75F, -0.1F, 1.75F},
                          {0.8F, 0.15F, 2},
                          {0.75F, 0.38F, 1.9F},
                          {0.85F, 0.55F, 0.8F},
                          {0.85F, 0.58F, -1.8F},
                          {0.85F, 0.15F, -1.95F},
                          {0.75F, -0.1F, -1.7F}}),
           paint);
  add_part(*car,
           mirrored_hull({{0.8F, 0.54F, 0.8F}, {0.64F, 1.05F, 0.15F}, {0.64F, 1.05F, -1.05F}, {0.8F, 0.56F, -1.6F}}),
           {.color = rgb(0x16222e), .roughness = 0.1F});
  add_part(*car, render::box_mesh({0.67F, 0.03F, 0.66F}), {.color = ivory}, {{0, 1.06F, -0.45F}});
  add_part(*car, render::box_mesh({0.9F, 0.03F, 0.2F}), {.color = ivory}, {{0, 0.92F, -1.85F}, about_x(0.2F)});
  for (const float x : {-0.55F, 0.55F}) {
    add_part(*car, render::box_mesh({0.03F, 0.18F, 0.1F}), {.color = slate}, {{x, 0.73F, -1.78F}});
    add_part(*car, render::box_mesh({0.17F, 0.06F, 0.05F}), {.emissive = {2, 1.8F, 1.2F}}, {{x, 0.26F, 1.94F}});
    add_part(*car, render::box_mesh({0.2F, 0.05F, 0.05F}), {.color = slate, .emissive = {1, 0.02F, 0}},
             {{x, 0.38F, -1.87F}});
    car->lamps.push_back({"headlight",
                          0,
                          {.kind = render::LightKind::spot,
                           .position = {x, 0.4F, 2.05F},
                           .direction = {0.1F * x, -0.03F, 1},
                           .color = {1, 0.95F, 0.8F},
                           .intensity = 420,
                           .range = 45,
                           .inner_angle = 0.12F,
                           .outer_angle = 0.5F,
                           .shadows = true}});
    car->lamps.push_back({"tail light",
                          0,
                          {.kind = render::LightKind::spot,
                           .position = {x, 0.38F, -1.97F},
                           .direction = {0, -0.3F, -1},
                           .color = {1, 0.02F, 0},
                           .intensity = 1.2F,
                           .range = 5,
                           .inner_angle = 0.6F,
                           .outer_angle = 1.3F}});
  }
  return car;
}

render::Model wheel_model() {
  render::Model wheel;
  add_part(wheel, render::cylinder_mesh(wheel_radius, 0.19F), {.color = rgb(0x1e2126), .roughness = 0.9F},
           {{}, about_z(pi / 2)});
  for (const float turn : {0.F, 1.F, 2.F})
    add_part(wheel, render::box_mesh({0.2F, 0.3F, 0.06F}), {.color = ivory}, {{}, about_x(turn * pi / 3)});
  return wheel;
}

btRaycastVehicle& add_car(BulletWorld& world) {
  auto& shape = world.make<btCompoundShape>();  // Above the centre of mass, which keeps the car on its wheels.
  shape.addChildShape(to_bullet(Pose{{0, 0.35F, 0}}), &world.box({0.9F, 0.45F, 1.95F}));
  auto& chassis = world.add(shape, 900, on_track(0, 0.8F));
  chassis.setActivationState(DISABLE_DEACTIVATION);
  chassis.setDamping(0.12F, 0.3F);

  btRaycastVehicle::btVehicleTuning tuning;
  tuning.m_suspensionStiffness = 28;
  tuning.m_suspensionCompression = 2.5F;
  tuning.m_suspensionDamping = 3.5F;
  tuning.m_maxSuspensionForce = 40000;
  tuning.m_frictionSlip = 1.8F;
  auto& car = world.make<btRaycastVehicle>(tuning, &chassis, &world.make<btDefaultVehicleRaycaster>(&world));
  car.setCoordinateSystem(0, 1, 2);
  for (const float z : {1.25F, -1.2F})
    for (const float x : {-0.92F, 0.92F})
      car.addWheel({x, 0.2F, z}, {0, -1, 0}, {-1, 0, 0}, 0.42F, wheel_radius, tuning, z > 0).m_rollInfluence = 0.15F;
  world.addAction(&car);
  return car;
}

/// x steers to the right, and y is the throttle.
Vec2 autopilot(const btRaycastVehicle& car) {
  const Pose pose = from_bullet(car.getChassisWorldTransform());
  const Vec3 goal = inverse(pose) * on_track(std::atan2(pose.position.z, pose.position.x) + 0.22F, 0).position;
  return {std::clamp(-2.2F * std::atan2(goal.x, goal.z), -1.F, 1.F),
          std::clamp((52 - car.getCurrentSpeedKmHour()) / 10, 0.F, 1.F)};
}

void vehicle(sandbox::Stage& stage) { add_rally(stage); }

const sandbox::Demo vehicle_entry{"vehicle", "A rally car on an island track, which drives itself until you do",
                                  vehicle, "Joints and characters"};

}  // namespace

float island_height(float x, float z) {
  const float out = std::hypot(x, z);
  const float wild = 3 + 15 * std::exp(-out * out / 380) + 5 * hills(x / 17, z / 17) - 10 * std::pow(out / 66, 6.F);
  const float road = 3 + 1.1F * std::sin(2 * std::atan2(z, x)) + 0.3F * std::sin(11 * std::atan2(z, x));
  const float t = std::clamp((off_track(x, z) - 4) / 9, 0.F, 1.F);
  return std::lerp(road, wild, t * t * (3 - 2 * t));
}

Pose on_track(float angle, float above) {
  const auto at = [](float a) { return Vec3{std::cos(a), 0, std::sin(a)} * track_radius(a); };
  const Vec3 ahead = at(angle + 0.01F) - at(angle);
  return {at(angle) + Vec3{0, island_height(at(angle).x, at(angle).z) + above, 0},
          about_y(std::atan2(ahead.x, ahead.z))};
}

Rally add_rally(sandbox::Stage& stage) {
  auto& world = stage.keep<BulletWorld>();
  auto& mirror = stage.link(link::bullet(world));
  const auto dirt = [](float x, float z) { return std::clamp((4.4F - off_track(x, z)) / 1.5F, 0.F, 1.F); };
  add_landscape(stage, world, mirror,
                {.side = 140, .height = island_height, .track = dirt, .snow_line = 17, .trees = 220});
  auto& crate = world.box({0.35F, 0.35F, 0.35F});
  for (const float angle : {0.75F, 2.6F, 4.5F})
    for (int row = 0; row < 4; ++row)
      for (int i = 0; i < 4 - row; ++i)
        world.add(crate, 4, on_track(angle, 0.37F) * Pose{{0.76F * (i + row / 2.F - 1.5F), 0.7F * row, 0}});

  auto& car = add_car(world);
  btRigidBody& chassis = *car.getRigidBody();
  mirror.set_look(&chassis, {.model = car_model()});
  auto& wheels = stage.keep<std::vector<render::Actor>>(4, render::Actor(stage.scene(), wheel_model()));
  stage.on_frame([&mirror, &car, &chassis, &wheels](float) {
    for (int i = 0; i < 4; ++i) {
      const btWheelInfo& wheel = car.getWheelInfo(i);
      const Vec3 hub =
          from_bullet(wheel.m_chassisConnectionPointCS) - Vec3{0, wheel.m_raycastInfo.m_suspensionLength, 0};
      wheels[i].place(mirror.pose(&chassis) * Pose{hub, about_y(wheel.m_steering) * about_x(wheel.m_rotation)});
    }
  });

  auto& power = stage.keep<float>(1500.F);
  stage.tune("power", power, 500, 4000);
  stage.on_step([&stage, &car, &chassis, &power, steering = 0.F, distance = 0.0](float seconds) mutable {
    const sandbox::Input& input = stage.input();
    const float triggers = input.gamepad.right_trigger - input.gamepad.left_trigger;
    const Vec2 wish = input.has_moved || triggers != 0
                          ? Vec2{input.move.x, std::clamp(input.move.y + triggers, -1.F, 1.F)}
                          : autopilot(car);
    const bool braking = input.down(sandbox::Key::space) || input.down(sandbox::Key::pad_south);
    steering += (-0.45F * wish.x - steering) * 9 * seconds;
    for (int i = 0; i < 4; ++i) {
      car.setSteeringValue(i < 2 ? steering : 0, i);
      car.applyEngineForce(braking ? 0 : power * wish.y, i);
      car.setBrake(braking ? 50 : 2, i);
    }
    const Vec3 at = position_of(chassis);
    const bool on_its_roof =
        chassis.getWorldTransform().getBasis()[1].y() < 0.2F && chassis.getLinearVelocity().length() < 1;
    if (at.y < -1 || on_its_roof) launch(chassis, on_track(std::atan2(at.z, at.x), 1.2F));
    stage.report("distance", distance += chassis.getLinearVelocity().length() * seconds);
    stage.report("km_per_hour", car.getCurrentSpeedKmHour());
    stage.report("off_center", off_track(at.x, at.z));
  });

  stage.scene().sky.haze = 0.35F;
  stage.hint("Drive with W A S D or the left stick and triggers. Space brakes.");
  // The camera swings round behind the car.
  stage.camera().look_at(on_track(0, 1) * Vec3{3.5F, 2.6F, -8}, on_track(0, 1).position);
  stage.camera().follow([&mirror, &chassis] { return mirror.pose(&chassis).position + Vec3{0, 0.9F, 0}; });
  stage.on_step([&stage, &chassis](float seconds) {
    sandbox::Camera& camera = stage.camera();
    const Vec3 offset = camera.position - camera.target;
    const Vec3 behind = from_bullet(chassis.getWorldTransform()).rotation * Vec3{0.6F, 0, -1};
    const float eagerness = std::min(chassis.getLinearVelocity().length() / 4, 3.F);
    camera.position = camera.target + about_y(cross(normalize(offset), behind).y * eagerness * seconds) * offset;
  });
  return {mirror, chassis};
}

}  // namespace gimbal::demos
