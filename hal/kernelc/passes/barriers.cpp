// A block needs a barrier after it if it touched memory that lanes write. Code between the blocks runs in every lane,
// so if it read such memory, the next block that writes needs one before it too.
#include "passes.hpp"

namespace gimbal::kernelc {
namespace {

using kit::Barrier;

bool is_written_by_lanes(const Variable& variable) {
  return variable.storage == Storage::shared || (variable.storage == Storage::view && !variable.read_only);
}

// A compiler may move even a read of a view past a barrier that orders only shared memory.
Barrier barrier_for(bool orders_views) { return orders_views ? Barrier::views : Barrier::shared; }

class BarrierPlacer {
public:
  /// `is_last` says that nothing runs after the statement.
  void place(Statement& statement, bool is_last) {
    using Kind = Statement::Kind;
    if (statement.kind == Kind::lanes) return place_at_block(statement, is_last);
    if (statement.kind == Kind::for_ || statement.kind == Kind::do_) return place_in_loop(statement);
    if (statement.kind == Kind::switch_) return place_in_switch(statement);

    if (statement.kind == Kind::if_) {
      for (std::size_t i = 0; i < statement.body.size(); ++i) {
        if (i < statement.values.size()) note_reads(statement.values[i]);
        place_in_branch(statement.body[i]);
      }
      return;
    }

    for (const Expression& value : statement.values) note_reads(value);
    for (Statement& inner : statement.body) place(inner, is_last && &inner == &statement.body.back());
  }

private:
  struct PlacedBlock {
    Statement* block;
    std::size_t conditions;
    bool writes;
  };

  void note_reads(const Expression& value) {
    for_each_use(value, [&](const Expression& place, Use /*use*/) {
      const Variable& variable = *kit::root_of(place);
      if (!is_written_by_lanes(variable)) return;
      unfenced_read_ = true;
      read_view_outside_ |= variable.storage == Storage::view;
      ++outside_reads_;
    });
  }

  void guard(const PlacedBlock& placed) const {
    if (placed.writes && placed.block->before == Barrier::none) placed.block->before = barrier_for(read_view_outside_);
  }

  void place_at_block(Statement& block, bool is_last) {
    bool touches = false;
    bool writes = false;
    bool uses_view = false;
    kit::for_each_statement(block, [&](const Statement& inner) {
      for (const Expression& value : inner.values)
        for_each_use(value, [&](const Expression& place, Use use) {
          const Variable& variable = *kit::root_of(place);
          if (!is_written_by_lanes(variable)) return;
          touches = true;
          writes |= use != Use::read;
          uses_view |= variable.storage == Storage::view;
        });
    });

    blocks_.push_back({&block, conditions_, writes});
    if (unfenced_read_) guard(blocks_.back());
    if (is_last || !touches) return;
    block.after = barrier_for(uses_view || (unfenced_read_ && read_view_outside_));
    unfenced_read_ = false;
  }

  /// Code that may be skipped, so that its barriers settle nothing for what follows.
  void place_in_branch(Statement& branch) {
    const bool unfenced_before = unfenced_read_;
    ++conditions_;
    place(branch, false);
    --conditions_;
    unfenced_read_ |= unfenced_before;
  }

  void place_in_switch(Statement& statement) {
    note_reads(statement.values[0]);
    const bool unfenced_before = unfenced_read_;
    const std::size_t reads_before = outside_reads_;
    const auto join_paths = [&] { unfenced_read_ = unfenced_before || outside_reads_ != reads_before; };

    ++conditions_;
    for (Statement& inner : statement.body) {
      if (inner.kind == Statement::Kind::label) join_paths();
      place(inner, false);
    }
    --conditions_;
    join_paths();
  }

  void place_in_loop(Statement& loop) {
    const std::size_t reads_before = outside_reads_;
    const std::size_t blocks_before = blocks_.size();
    const bool tests_first = loop.kind == Statement::Kind::for_;
    if (tests_first) {
      place(loop.body[0], false);
      for (const Expression& value : loop.values) note_reads(value);
    }

    place_in_branch(loop.body.back());
    if (!tests_first) note_reads(loop.values[0]);
    if (outside_reads_ == reads_before) return;

    // What one turn read must not be overwritten by the next, up to the first block that is sure to write.
    unfenced_read_ = true;
    for (const PlacedBlock& placed : std::span(blocks_).subspan(blocks_before)) {
      guard(placed);
      if (placed.writes && placed.conditions == conditions_ + 1) break;
    }
  }

  std::vector<PlacedBlock> blocks_;
  std::size_t conditions_ = 0;  ///< Enclosing constructs that may skip the code here.
  std::size_t outside_reads_ = 0;
  bool unfenced_read_ = false;  ///< Code between the blocks may have read since the last barrier.
  bool read_view_outside_ = false;
};

}  // namespace

void place_barriers(Statement& body) { BarrierPlacer().place(body, true); }

}  // namespace gimbal::kernelc
