#include "controls.hpp"

namespace gimbal::sandbox::detail {
namespace {

constexpr float radians_a_pixel = 0.005F;

Vec2 without_dead_zone(Vec2 stick) {
  constexpr float dead = 0.15F;
  const float size = std::hypot(stick.x, stick.y);
  if (!(size > dead)) return {};
  const float scale = std::min((size - dead) / (1 - dead), 1.0F) / size;
  return {stick.x * scale, stick.y * scale};
}

float reach(const Camera& camera) { return length(camera.target - camera.position); }

bool flies(Key key) {
  return key == Key::w || key == Key::a || key == Key::s || key == Key::d || key == Key::q || key == Key::e;
}

}  // namespace

render::Camera through_long_lens(const render::Camera& camera) {
  const Vec3 back = camera.position - camera.target;
  return {camera.target + back * long_lens_distance, camera.target, camera.up,
          2 * std::atan(std::tan(camera.fov_y / 2) / long_lens_distance), length(back) * (long_lens_distance - 10)};
}

Ray Controls::ray_through_pointer(const Display& display, const Camera& camera) const {
  const auto width = static_cast<float>(std::max(display.width, 1U));
  const auto height = static_cast<float>(std::max(display.height, 1U));
  const Vec2 point{pointer_.x / width, pointer_.y / height};
  if (!orthographic) return camera.ray(point, width / height);

  // Parallel to the view, from a little behind the camera.
  const float half_height = reach(camera) * std::tan(camera.fov_y / 2);
  const Vec3 aside{(2 * point.x - 1) * half_height * width / height, (1 - 2 * point.y) * half_height, reach(camera)};
  return {camera.pose() * aside, camera.pose().rotation * Vec3{0, 0, -1}};
}

void Controls::handle(const Event& event, const Display& display, Camera& camera) {
  if (const auto* moved = std::get_if<PointerEvent>(&event)) move_pointer(moved->position, display, camera);
  input_.pointer = ray_through_pointer(display, camera);
  if (const auto* key = std::get_if<KeyEvent>(&event)) press(*key);
  if (const auto* scroll = std::get_if<ScrollEvent>(&event)) zoom(scroll->notches, camera);
  if (const auto* pad = std::get_if<Gamepad>(&event))
    input_.gamepad = {without_dead_zone(pad->left_stick), without_dead_zone(pad->right_stick), pad->left_trigger,
                      pad->right_trigger};
}

void Controls::press(const KeyEvent& event) {
  const auto index = static_cast<std::size_t>(event.key);
  const bool fresh = event.down && !held_[index];
  held_[index] = event.down;
  const bool for_demo = mode != CameraMode::fly || !flies(event.key);
  input_.down_[index] = event.down && for_demo;
  if (fresh && for_demo) pressed_for_step_[index] = pressed_for_frame_[index] = true;
  // A second button, or a second finger, makes the press no click.
  if (event.down && pressed_at_ && (event.key == Key::mouse_right || event.key == Key::mouse_middle))
    pointer_use.dragged = true;
  if (event.key != Key::mouse_left) return;

  if (std::exchange(pressed_at_, {})) pointer_use.released = true;
  if (!event.down || held(Key::shift)) return;
  pressed_at_ = pointer_;
  pointer_use = {.press = input_.pointer};
}

void Controls::move_pointer(Vec2 to, const Display& display, Camera& camera) {
  const Vec2 by{to.x - pointer_.x, to.y - pointer_.y};
  pointer_ = to;
  if (pressed_at_ && std::hypot(to.x - pressed_at_->x, to.y - pressed_at_->y) > 3 * display.scale)
    pointer_use.dragged = true;

  const bool is_on_body = pressed_at_ && (pointer_use.holds_body || pointer_use.press || !pointer_use.dragged);
  if (!held(Key::mouse_right) && !held(Key::mouse_middle) && (!held(Key::mouse_left) || is_on_body)) return;
  if (held(Key::mouse_middle) || held(Key::shift)) {
    const float metres_a_pixel =
        2 * reach(camera) * std::tan(camera.fov_y / 2) / static_cast<float>(std::max(display.height, 1U));
    slide(Vec3{-by.x, by.y, 0} * metres_a_pixel, camera);
  } else {
    turn({by.x * radians_a_pixel / display.scale, by.y * radians_a_pixel / display.scale}, camera);
  }
}

void Controls::turn(Vec2 angles, Camera& camera) {
  if (angles == Vec2{}) return;
  constexpr float steepest = 1.55F;
  const Vec3 back = camera.position - camera.target;
  const float pitch = std::asin(std::clamp(dot(normalize(back), normalize(camera.up)), -1.0F, 1.0F));
  const float rise = std::clamp(pitch + angles.y, -steepest, steepest) - pitch;
  const Vec3 right = camera.pose().rotation * Vec3{1, 0, 0};
  const Vec3 turned = axis_angle(camera.up, -angles.x) * axis_angle(right, -rise) * back;
  if (mode == CameraMode::fly)
    camera.target = camera.position - turned;
  else
    camera.position = camera.target + turned;
  camera_moved = true;
}

void Controls::slide(Vec3 by, Camera& camera) {
  if (by == Vec3{}) return;
  const Vec3 shift = camera.pose().rotation * by;
  camera.look_at(camera.position + shift, camera.target + shift);
  if (mode == CameraMode::follow) mode = CameraMode::orbit;
  camera_moved = true;
}

void Controls::zoom(float notches, Camera& camera) {
  const float distance = std::clamp(reach(camera) * std::pow(0.88F, notches), 4 * camera.near_plane, 1e5F);
  if (mode == CameraMode::fly) return slide({0, 0, distance - reach(camera)}, camera);
  camera.position = camera.target + normalize(camera.position - camera.target) * distance;
  camera_moved = true;
}

float Controls::axis(Key negative, Key positive) const {
  return static_cast<float>(input_.down(positive)) - static_cast<float>(input_.down(negative));
}

void Controls::update(double seconds, const Display& display, Camera& camera) {
  const auto time = static_cast<float>(seconds);
  const Gamepad& pad = input_.gamepad;
  turn({2.5F * time * pad.right_stick.x, -1.5F * time * pad.right_stick.y}, camera);
  if (mode == CameraMode::fly) {
    const auto along = [this](Key negative, Key positive) { return held(positive) - held(negative); };
    const Vec3 direction{static_cast<float>(along(Key::a, Key::d)), static_cast<float>(along(Key::q, Key::e)),
                         static_cast<float>(along(Key::w, Key::s))};
    slide(direction * (time * reach(camera) * (held(Key::shift) ? 2.5F : 0.7F)), camera);
  }

  const float x = axis(Key::a, Key::d) + axis(Key::left, Key::right) + axis(Key::pad_left, Key::pad_right);
  const float y = axis(Key::s, Key::w) + axis(Key::down, Key::up) + axis(Key::pad_down, Key::pad_up);
  input_.move = {std::clamp(x + pad.left_stick.x, -1.0F, 1.0F), std::clamp(y + pad.left_stick.y, -1.0F, 1.0F)};
  input_.has_moved |= input_.move != Vec2{};
  input_.pointer = ray_through_pointer(display, camera);
}

void Controls::follow(Vec3 subject, double seconds, Camera& camera) {
  // Following what the hand holds would carry the hand along too.
  const Vec3 gap = subject - camera.target;
  if (pointer_use.holds_body || !std::isfinite(length(gap))) return lose_subject();

  const auto left = static_cast<float>(std::exp(-6 * seconds));
  lag_ = std::min(length(gap) * left, std::max(lag_ * left, reach(camera) / 8));
  const Vec3 shift = gap - normalize(gap) * lag_;
  camera.look_at(camera.position + shift, camera.target + shift);
}

void Controls::throw_ball(const Camera& camera, Mirrors mirrors, bool at_pointer) const {
  // Sized to the view, and lobbed so that it falls back on to the line of sight as far away as the subject.
  constexpr float flight_seconds = 0.55F;
  const Ray ray = at_pointer ? input_.pointer : camera.ray({0.5F, 0.5F}, 1);
  const float radius = std::max(reach(camera) / 45, 0.01F);
  const link::Ball ball{
      .position = ray.origin + ray.direction * (6 * radius),
      .velocity = ray.direction * (reach(camera) / flight_seconds) + Vec3{0, 9.81F * flight_seconds / 2, 0},
      .radius = radius,
      .mass = 150 * radius * radius};
  for (link::Mirror* mirror : mirrors)
    if (mirror->throw_ball(ball) != link::BodyId::none) return;
}

}  // namespace gimbal::sandbox::detail
