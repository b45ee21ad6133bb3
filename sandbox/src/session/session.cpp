#include "session.hpp"

#include "mirror_access.hpp"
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
  ++around.worlds_version;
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
  worker_.reset();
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
  if (!scope.mirrors.empty()) ++around.worlds_version;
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
  setting.changed = given != around.values.end() && setting.parse(given->second);
  if (given != around.values.end() && !setting.changed && !around.remembered.contains(setting.key))
    bad_value_ = fmt::format("\"{}\" is not a value of {}", given->second, setting.key);
  setting.sync();
  return current_->settings.emplace_back(std::move(setting)).value;
}

void Session::check_values() const {
  std::string problem = bad_value_;
  std::string keys;
  Values unused = around.values;
  for (const std::string& key : around.remembered) unused.erase(key);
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

/// Returns whether another may follow in this frame.
bool Session::step(double budget) {
  using link::detail::MirrorAccess;
  step_seconds_ = stage_.step_seconds;
  if (steps == 0) write_exports();
  around.controls.begin_step();
  around.watcher->before_step(*this);
  in_each_scope([this](Scope& scope) {
    for (const auto& action : scope.on_step) action(step_seconds_);
  });
  around.watcher->before_engines(*this);

  if (!around.threaded) {
    for (link::Mirror* mirror : mirrors) mirror->step(step_seconds_);
    return end_step();
  }

  for (link::Mirror* mirror : mirrors) MirrorAccess::begin_step(*mirror);
  if (!worker_) worker_ = std::make_unique<Worker>();
  worker_->start([this] {
    for (link::Mirror* mirror : mirrors) MirrorAccess::step_link(*mirror, step_seconds_);
  });
  stepping_ = !worker_->wait(budget);
  return !stepping_ && end_step();
}

bool Session::end_step() {
  if (around.threaded)
    for (link::Mirror* mirror : mirrors) link::detail::MirrorAccess::end_step(*mirror);
  ++steps;
  time += step_seconds_;
  stepped_in_frame_ = true;
  if (steps % around.export_every == 0) write_exports();
  return around.watcher->after_step(*this, step_seconds_);
}

void Session::collect_step(double seconds) {
  if (!std::exchange(stepping_, false)) return;  // And so it stays, if the step threw.
  stepping_ = !worker_->wait(seconds);
  if (stepping_) return;
  collected_ = true;
  end_step();
}

void Session::advance(double seconds, double budget) {
  if (collected_) return;
  const Stopwatch clock;
  ahead_ = std::max(ahead_, 0.0) - seconds;  // Steps that an error cut short are not made up for.
  while (true) {
    const double length = stage_.step_seconds;
    if (!(length >= 1e-5 && length <= 1))
      throw Error(ErrorCode::invalid_argument, fmt::format("step_seconds must be from 0.00001 to 1, not {}", length));
    // A float step is not quite a sixtieth, and that must not add or drop a step.
    if (std::abs(ahead_) < 1e-3 * length) ahead_ = 0;
    if (ahead_ >= 0) return;
    if (!step(budget)) return stand_still();
    ahead_ += length;
    if (clock.seconds() > budget) ahead_ = std::max(ahead_, 0.0);
  }
}

void Session::single_step(double budget) {
  stand_still();
  if (!collected_) step(budget);
}

void Session::stand_still() { ahead_ = 0; }

float Session::blend() const { return static_cast<float>(std::clamp(1 - ahead_ / stage_.step_seconds, 0.0, 1.0)); }

void Session::finish_frame(double seconds) {
  scene.debug.clear();
  collected_ = false;
  for (link::Mirror* mirror : mirrors) mirror->show(blend());
  if (!std::exchange(stepped_in_frame_, false)) around.watcher->after_idle_frame(*this);

  around.controls.begin_frame();
  in_each_scope([=](Scope& scope) {
    for (const auto& action : scope.on_frame) action(static_cast<float>(seconds));
  });
}

void Session::publish() {
  for (const Scope& scope : scopes)
    for (const auto& action : scope.publishers) action();
}

bool Session::has_exports() const {
  return std::ranges::any_of(scopes, [](const Scope& scope) { return !scope.exports.empty(); });
}

void Session::write_exports() {
  in_each_scope([](Scope& scope) {
    for (const Export& each : scope.exports) each.write();
  });
}

void Session::finish_exports() {
  in_each_scope([](Scope& scope) {
    for (const Export& each : std::exchange(scope.exports, {})) each.finish();
  });
}

void Session::press(Scope& scope, const Button& button) {
  current_ = &scope;
  button.action();
}

void Session::sync_settings() {
  for (Scope& scope : scopes)
    for (Setting& setting : scope.settings) setting.sync();
}

void Session::draw_guis(void* context) {
  in_each_scope([=](Scope& scope) {
    for (const auto& draw : scope.guis) draw(context);
  });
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

std::optional<hal::Sharing> Session::sharing() const {
  std::optional<hal::Sharing> slowest;
  for (const Scope& scope : scopes) slowest = std::max(slowest, scope.sharing);
  return slowest;
}

}  // namespace gimbal::sandbox::detail
