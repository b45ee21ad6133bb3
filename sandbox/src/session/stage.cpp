#include "session.hpp"

#include <fmt/format.h>

#include <cstring>

namespace gimbal::sandbox {
namespace {

using Kind = detail::Setting::Kind;

std::vector<const Demo*>& registry() {
  static std::vector<const Demo*> all;
  return all;
}

std::uint64_t hash_bytes(std::span<const std::byte> bytes) {
  std::uint64_t hash = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    hash = link::stamp(hash, word);
  }
  return hash;
}

template <class T> detail::Setting tied_to(T& variable, detail::Setting setting) {
  setting.value = variable;
  setting.get = [&variable] { return static_cast<double>(variable); };
  setting.set = [&variable](double value) { variable = static_cast<T>(value); };
  return setting;
}

}  // namespace

Demo::Demo(std::string demo_name, std::string demo_summary, std::function<void(Stage&)> demo_set_up)
    : Demo(std::move(demo_name), std::move(demo_summary), std::move(demo_set_up), {}) {}

Demo::Demo(std::string demo_name, std::string demo_summary, std::function<void(Stage&)> demo_set_up,
           std::string demo_category)
    : name(std::move(demo_name)),
      summary(std::move(demo_summary)),
      set_up(std::move(demo_set_up)),
      category(std::move(demo_category)) {
  registry().insert(std::ranges::upper_bound(registry(), name, {}, &Demo::name), this);
}

Demo::~Demo() { std::erase(registry(), this); }

std::vector<const Demo*> demos() { return registry(); }

void Camera::frame(const Bounds& bounds) {
  if (bounds.empty()) return;
  const Vec3 back = position == target ? Vec3{0, 0, 1} : normalize(position - target);
  const float radius = std::max(length(bounds.size()) / 2, 2 * near_plane);
  look_at(bounds.center() + back * (radius / std::sin(fov_y / 2)), bounds.center());
}

void Stage::hold(std::shared_ptr<void> object) { session_.current_->kept.push_back(std::move(object)); }

link::Mirror& Stage::link(std::unique_ptr<link::Link> world) {
  if (!world) throw Error(ErrorCode::invalid_argument, "the link given to the stage is null");
  link::Link& held = *keep<std::unique_ptr<link::Link>>(std::move(world));
  auto& mirror = keep<link::Mirror>(held, session_.scene);
  session_.current_->mirrors.push_back(&mirror);
  session_.mirrors.push_back(&mirror);
  ++session_.around.worlds_version;

  const std::string prefix = session_.mirrors.size() == 1 ? "engine" : fmt::format("engine{}", session_.mirrors.size());
  for (const link::EngineSetting& setting : held.engine_settings()) {
    const double value = setting.get();
    session_.declare({fmt::format("{}.{}", prefix, setting.name),
                      setting.whole ? Kind::whole : Kind::real,
                      value,
                      std::min(setting.min, value),
                      std::max(setting.max, value),
                      {},
                      setting.get,
                      setting.set,
                      true});
  }
  return mirror;
}

render::Scene& Stage::scene() { return session_.scene; }
Camera& Stage::camera() { return session_.camera; }
const Input& Stage::input() const { return session_.around.controls.input(); }
const std::string& Stage::model_path() const {
  session_.around.model_asked_for = true;
  return session_.around.model_path;
}
const std::string& Stage::policy_path() const {
  session_.around.policy_asked_for = true;
  return session_.around.policy_path;
}
const std::string& Stage::export_folder() const { return session_.around.export_folder; }
double Stage::time() const { return session_.time; }
bool Stage::is_stepping() const { return session_.is_stepping(); }

Selection Stage::selection() const {
  return std::ranges::count(session_.mirrors, session_.selection.mirror) > 0 ? session_.selection : Selection{};
}

double Stage::number(std::string_view key, double value, double min, double max, bool whole) {
  return session_.declare({std::string(key), whole ? Kind::whole : Kind::real, value, min, max});
}

bool Stage::toggle(std::string_view key, bool value) {
  return session_.declare({std::string(key), Kind::toggle, value ? 1.0 : 0.0}) != 0;
}

std::size_t Stage::choice(std::string_view key, std::initializer_list<std::string_view> names) {
  const double last = static_cast<double>(names.size()) - 1;
  return static_cast<std::size_t>(
      session_.declare({std::string(key), Kind::choice, 0, 0, last, {names.begin(), names.end()}}));
}

void Stage::tune(std::string_view key, float& variable, float min, float max) {
  session_.declare(tied_to(variable, {.key = std::string(key), .min = min, .max = max}));
}

void Stage::tune(std::string_view key, bool& variable) {
  session_.declare(tied_to(variable, {std::string(key), Kind::toggle}));
}

void Stage::tune(std::string_view key, int& variable, int min, int max) {
  session_.declare(
      tied_to(variable, {std::string(key), Kind::whole, 0, static_cast<double>(min), static_cast<double>(max)}));
}

void Stage::tune(std::string_view key, int& variable, std::initializer_list<std::string_view> names) {
  const double last = static_cast<double>(names.size()) - 1;
  session_.declare(tied_to(variable, {std::string(key), Kind::choice, 0, 0, last, {names.begin(), names.end()}}));
}

void Stage::button(std::string_view label, std::function<void()> action) {
  session_.current_->buttons.push_back({std::string(label), std::move(action)});
}

void Stage::hint(std::string_view text) { session_.current_->hints.emplace_back(text); }
void Stage::warn(std::string_view text) { session_.around.notices.post(detail::Notice::Level::warning, text); }

void Stage::on_step(std::function<void(float)> action) { session_.current_->on_step.push_back(std::move(action)); }
void Stage::on_frame(std::function<void(float)> action) { session_.current_->on_frame.push_back(std::move(action)); }

void Stage::on_export(std::function<void()> write, std::function<void()> finish) {
  if (!export_folder().empty()) session_.current_->exports.push_back({std::move(write), std::move(finish)});
}

void Stage::on_devices(std::function<void()> set_up) {
  if (session_.set_up_)
    set_up();
  else
    session_.device_set_ups_.push_back(std::move(set_up));
}

const hal::Device& Stage::compute_device() {
  session_.current_->used_compute = true;
  return session_.around.devices.compute;
}

const hal::Device& Stage::render_device() {
  session_.current_->used_render = true;
  return session_.around.devices.render;
}

render::Renderer& Stage::renderer() {
  session_.current_->used_render = true;
  return *session_.around.renderer;
}

void Stage::publish(hal::Sharing sharing, std::function<void()> action) {
  detail::Scope& scope = *session_.current_;
  scope.sharing = std::max(scope.sharing, std::optional(sharing));
  scope.publishers.push_back(std::move(action));
}

void Stage::report(std::string_view key, double value) { session_.figure(key).value = value; }

void Stage::report(std::string_view key, std::function<double()> measure) {
  // The figure moves to this scope, so that it goes when what it reads does.
  for (detail::Scope& scope : session_.scopes)
    if (&scope != session_.current_) scope.figures.remove_if([&](const auto& figure) { return figure.key == key; });
  session_.figure(key).measure = std::move(measure);
}

void Stage::plot(std::string_view key, double value) {
  detail::Figure& figure = session_.figure(key);
  figure.value = value;
  figure.curve.add(value);
}

void Stage::thumbnail(std::size_t slot, const render::Image& image, std::string_view caption, Color color) {
  session_.thumbnails.set(slot, image, caption, color);
}

void Stage::hash(std::function<std::uint64_t()> state) { session_.current_->hashes.push_back(std::move(state)); }

void Stage::hash(hal::ByteView view) {
  hash([view, device = compute_device()] { return hash_bytes(device.read(hal::View<std::byte>{view})); });
}

}  // namespace gimbal::sandbox
