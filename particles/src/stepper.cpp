#include "stepper.hpp"

#include <algorithm>

namespace gimbal::particles {
namespace detail {
namespace {

constexpr const char* solver_gone = "a solver of this group was destroyed or assigned to";

}  // namespace

Stepper::Stepper(const hal::Device& device, Colliders* colliders, Solver& solver)
    : device_(device),
      colliders_(colliders),
      is_group_(false),
      members_{{{solver, solver_gone}}},
      commands_(device.record()) {}

Stepper::Stepper(const hal::Device& device, Colliders& colliders, const std::vector<Solver*>& solvers)
    : device_(device), colliders_(&colliders), is_group_(true), commands_(device.record()) {
  std::vector<Skin> skins;
  for (std::size_t i = 0; Solver* const solver : solvers) {
    if (!solver) fail(ErrorCode::invalid_argument, "solver {} of the group is null", i);
    if (solver->grouped_ || std::ranges::count(solvers, solver) > 1)
      fail(ErrorCode::invalid_argument, "solver {} is in a group already", i);
    if (!solver->uses(colliders))
      fail(ErrorCode::invalid_argument, "solver {} was not made with the group's colliders", i);
    ++i;

    members_.push_back({{*solver, solver_gone}});
    if (std::optional<Skin> skin = solver->skin()) {
      members_.back().skin = static_cast<std::uint32_t>(skins.size());
      skins.push_back(std::move(*skin));
    }
  }

  // Those with skins come last, and so answer a push in the substep that gave it.
  std::ranges::stable_partition(members_, [](const Member& member) { return member.skin == Substep::no_shape; });
  if (!skins.empty()) skins_.emplace(device, colliders, std::move(skins)).upload(device);
  for (const Member& member : members_) member.solver->grouped_ = true;
}

Stepper::~Stepper() {
  for (const Member& member : members_)
    if (is_group_ && member.solver) member.solver->grouped_ = false;
}

void Stepper::step(float seconds) {
  // All of these refuse a bad step before anything changes.
  std::uint32_t count = 1;
  for (const Member& member : members_) {
    if (member.solver->grouped_ && !is_group_)
      throw Error(ErrorCode::invalid_argument, "a solver that is in a group is stepped by the group");
    count = std::max(count, member.solver->substeps(seconds));
  }
  require_positive("the time step", seconds);
  if (Colliders* const colliders = colliders_.get()) Skins::send_changes(*colliders);

  for (Member& member : members_) {
    const std::uint64_t revision = member.solver->before_step(seconds);
    if (std::exchange(member.revision, revision) != revision) recorded_seconds_ = 0;
  }
  if (seconds != recorded_seconds_ || count != recorded_count_) record(seconds, count);

  device_.submit(commands_);
  for (const Member& member : members_) member.solver->after_step();
}

void Stepper::record(float seconds, std::uint32_t count) {
  recorded_seconds_ = 0;
  commands_.clear();
  if (colliders_) colliders_->begin_step(commands_, seconds);
  // The user may have moved a skin since the last step.
  for (const Member& member : members_)
    if (skins_ && member.skin != Substep::no_shape) skins_->show(commands_, member.skin);

  const float dt = seconds / static_cast<float>(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    for (const Member& member : members_) {
      const bool shown = member.skin != Substep::no_shape;
      if (skins_ && shown) skins_->take_impulses(commands_, member.skin);
      member.solver->record(commands_, {dt, index, count, member.skin});
      if (skins_ && shown) skins_->show(commands_, member.skin);
    }
    if (colliders_) colliders_->advance(commands_, dt);
  }

  // A later skin may have pushed an earlier one.
  for (const Member& member : members_)
    if (skins_ && member.skin != Substep::no_shape) skins_->take_impulses(commands_, member.skin);
  recorded_seconds_ = seconds;
  recorded_count_ = count;
}

}  // namespace detail

SolverGroup::SolverGroup(const hal::Device& device, Colliders& colliders, const std::vector<Solver*>& solvers)
    : stepper_(std::make_unique<detail::Stepper>(device, colliders, solvers)) {}
SolverGroup::SolverGroup(SolverGroup&&) noexcept = default;
SolverGroup& SolverGroup::operator=(SolverGroup&&) noexcept = default;
SolverGroup::~SolverGroup() = default;

void SolverGroup::step(float seconds) { stepper_->step(seconds); }

}  // namespace gimbal::particles
