#include "passes.hpp"

namespace gimbal::kernelc {
namespace {

class MemoryRules {
public:
  explicit MemoryRules(std::uint32_t lanes) : lanes_(lanes) {}

  void check(const Statement& statement) {
    if (statement.variable) declare(*statement.variable, statement.place);
    const bool is_block = statement.kind == Statement::Kind::lanes;
    const bool has_start = statement.kind == Statement::Kind::for_;
    if (has_start) check(statement.body[0]);
    for (const Expression& value : statement.values)
      for_each_use(value, [&](const Expression& place, Use use) { check(place, use); });

    in_block_ |= is_block;
    for (const Statement& inner : std::span(statement.body).subspan(has_start ? 1 : 0)) check(inner);
    in_block_ &= !is_block;
  }

private:
  void declare(const Variable& variable, Place place) {
    if (in_block_) of_the_lane_.insert(&variable);
    if (variable.storage == Storage::shared) group_bytes_ += variable.type.size();
    if (variable.storage == Storage::per_lane) group_bytes_ += variable.type.size() * lanes_;
    if (group_bytes_ > max_group_bytes)
      fail(place, "a group's `shared` and `per_lane` variables hold at most {} KiB", max_group_bytes >> 10);
  }

  void check(const Expression& place, Use use) const {
    const Variable& variable = *kit::root_of(place);
    const std::string_view name = written_name(variable);
    const bool in_memory = variable.storage == Storage::view || variable.storage == Storage::shared;
    if (variable.access == Access::write && use != Use::write)
      fail(place.place, "'{}' is an Out view, which is never read; make it InOut", name);
    if (use == Use::atomic && !in_memory)
      fail(place.place, "an atomic works in a view or in shared memory, not on '{}'", name);
    if (lanes_ == 0 || use == Use::collective) return;

    if (variable.storage == Storage::per_lane && !in_block_)
      fail(place.place, "'{}' is `per_lane`, so it stands only in a block or as a collective's argument", name);
    if (use == Use::read || variable.storage == Storage::per_lane) return;
    if (in_memory && !in_block_)
      fail(place.place, "code outside the blocks writes only its own locals; write '{}' in a `lanes` block", name);
    if (!in_memory && in_block_ && !of_the_lane_.contains(&variable))
      fail(place.place, "'{}' is the same for all lanes, so a block cannot assign it; make it `per_lane` or `shared`",
           name);
  }

  std::uint32_t lanes_;
  bool in_block_ = false;
  std::set<const Variable*> of_the_lane_;  ///< Declared in a block.
  std::uint64_t group_bytes_ = 0;
};

}  // namespace

void check_memory_rules(const Statement& body, std::uint32_t lanes) { MemoryRules(lanes).check(body); }

}  // namespace gimbal::kernelc
