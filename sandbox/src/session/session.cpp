#include "session.hpp"

#include "stopwatch.hpp"

#include <fmt/format.h>

namespace gimbal::sandbox::detail {

template <class Visit> void Session::in_each_scope(const Visit& visit) {
  for (Scope& scope : scopes) {
    current_ = &scope;
    visit(scope);
  }
}

Session::Session(const Demo* demo, Surroundings& surroundings) : around(surroundings), demo_(demo), stage_(*this) {
  try {
    open_scope();
    if (demo) demo->set_up(stage_);
    set_up_ = true;
    current_->used_render |= scene.uses_device();
    bind_devices();
  } catch (...) {
    while (!scopes.empty()) close_scope();
    throw;
  }
}

Session::~Session() {
  while (!scopes.empty()) close_scope();
}

void Session::open_scope() {
  current_ = &scopes.emplace_back();
  current_->particles_before = scene.particles.size();
  current_->passes_before = scene.passes.size();
  current_->subject_before = camera.subject;
}

void Session::close_scope() {
  Scope& scope = scopes.back();
  if (!scope.mirrors.empty()) around.controls.forget_bodies();
  for (link::Mirror* mirror : scope.mirrors) std::erase(mirrors, mirror);
  scene.particles.resize(std::min(scene.particles.size(), scope.particles_before));
  scene.passes.resize(std::min(scene.passes.size(), scope.passes_before));
  camera.subject = std::move(scope.subject_before);

  // Callbacks may own things that lean on what is kept, so they go first.
  std::vector<std::shared_ptr<void>> kept = std::move(scope.kept);
  scopes.pop_back();
  current_ = scopes.empty() ? nullptr : &scopes.back();
  while (!kept.empty()) kept.pop_back();
}

bool Session::release(bool render, bool compute) {
  const auto affected = [=](const Scope& scope) {
    return (render && scope.used_render) || (compute && scope.used_compute);
  };
  if (affected(scopes.front())) return false;
  while (std::ranges::any_of(scopes, affected)) close_scope();
  return true;
}

void Session::bind_devices() {
  while (scopes.size() <= device_set_ups_.size()) {
    const bool used_before = scene.uses_device();
    open_scope();
    device_set_ups_[scopes.size() - 2]();
    current_->used_render |= !used_before && scene.uses_device();
  }
}

double Session::declare(Setting setting) {
  if (!(setting.min <= setting.value && setting.value <= setting.max))
    throw Error(ErrorCode::invalid_argument, fmt::format("the default of \"{}\", {}, is not between {} and {}",
                                                         setting.key, setting.value, setting.min, setting.max));
  for (const Scope& scope : scopes)
    for (const Setting& other : scope.settings) {
      if (other.key != setting.key) continue;
      if (other.live() || setting.live() || other.kind != setting.kind)
        throw Error(ErrorCode::invalid_argument, fmt::format("two settings are named \"{}\"", setting.key));
      return other.value;
    }

  const auto given = around.values.find(setting.key);
  if (given != around.values.end() && !setting.parse(given->second))
    bad_value_ = fmt::format("\"{}\" is not a value of {}", given->second, setting.key);
  setting.write_variable();
  return current_->settings.emplace_back(std::move(setting)).value;
}

void Session::check_values() const {
  std::string problem = bad_value_;
  std::string keys;
  Values unused = around.values;
  for (const Scope& scope : scopes)
    for (const Setting& setting : scope.settings) {
      unused.erase(setting.key);
      keys += "\n  " + setting.describe();
    }
  if (!unused.empty()) problem = fmt::format("there is no setting \"{}\"", unused.begin()->first);
  if (problem.empty()) return;
  throw UsageError(fmt::format("--set: {}. The demo {} has {}{}", problem, demo_->name,
                               keys.empty() ? "no settings" : "these:", keys));
}

Figure& Session::figure(std::string_view key) {
  for (Scope& scope : scopes)
    for (Figure& existing : scope.figures)
      if (existing.key == key) return existing;
  for (const std::string_view own : {"demo", "render", "render_device", "compute", "compute_device", "sharing",
                                     "frames", "bodies", "draw_calls", "frame_ms", "state_hash"})
    if (key == own)
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("the sandbox reports \"{}\" itself; give the figure another name", key));
  return current_->figures.emplace_back(Figure{.key = std::string(key)});
}

void Session::step() {
  const float seconds = stage_.step_seconds;
  around.controls.begin_step();
  in_each_scope([=](Scope& scope) {
    for (const auto& action : scope.on_step) action(seconds);
  });
  for (link::Mirror* mirror : mirrors) mirror->step(seconds);
  time += seconds;
}

void Session::advance(double seconds, double budget) {
  const Stopwatch clock;
  ahead_ = std::max(ahead_, 0.0) - seconds;  // Steps that an error cut short are not made up for.
  while (true) {
    const double length = stage_.step_seconds;
    if (!(length >= 1e-5 && length <= 1))
      throw Error(ErrorCode::invalid_argument, fmt::format("step_seconds must be from 0.00001 to 1, not {}", length));
    // A float step is not quite a sixtieth, and that must not add or drop a step.
    if (std::abs(ahead_) < 1e-3 * length) ahead_ = 0;
    if (ahead_ >= 0) return;
    step();
    ahead_ += length;
    if (clock.seconds() > budget) ahead_ = std::max(ahead_, 0.0);
  }
}

void Session::single_step() {
  ahead_ = 0;
  step();
}

void Session::finish_frame(double seconds) {
  scene.debug.clear();
  const auto blend = static_cast<float>(std::clamp(1 - ahead_ / stage_.step_seconds, 0.0, 1.0));
  for (link::Mirror* mirror : mirrors) mirror->show(blend);
  around.controls.begin_frame();
  in_each_scope([=](Scope& scope) {
    for (const auto& action : scope.on_frame) action(static_cast<float>(seconds));
  });
}

void Session::publish() {
  for (const Scope& scope : scopes)
    for (const auto& action : scope.publishers) action();
}

void Session::press(Scope& scope, const Button& button) {
  current_ = &scope;
  button.action();
}

void Session::measure_figures() {
  in_each_scope([](Scope& scope) {
    for (Figure& figure : scope.figures)
      if (figure.measure) figure.value = figure.measure();
  });
}

std::uint64_t Session::state_hash() {
  std::uint64_t hash = 0;
  for (const link::Mirror* mirror : mirrors) hash = link::stamp(hash, mirror->link().state_hash());
  in_each_scope([&](Scope& scope) {
    for (const auto& state : scope.hashes) hash = link::stamp(hash, state());
  });
  return hash;
}

std::size_t Session::bodies() const {
  std::size_t count = 0;
  for (const link::Mirror* mirror : mirrors) count += mirror->link().bodies().size();
  return count;
}

std::optional<hal::Sharing> Session::sharing() const {
  std::optional<hal::Sharing> slowest;
  for (const Scope& scope : scopes) slowest = std::max(slowest, scope.sharing);
  return slowest;
}

}  // namespace gimbal::sandbox::detail
