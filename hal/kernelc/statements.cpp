#include "parser.hpp"

#include <algorithm>
#include <utility>

namespace gimbal::kernelc {
namespace {

// A compiler may move even a read of a view past a barrier that orders only shared memory.
const char* barrier_text(bool orders_views) { return orders_views ? " K_VIEW_BARRIER();" : " K_BARRIER();"; }

}  // namespace

bool Parser::statement() {
  const Deeper deeper(*this);
  statement_start_ = code_.position();
  const std::string_view word = code_.peek().text;
  if (word == "{") {
    scopes_.emplace_back();
    const bool returns = compound();
    scopes_.pop_back();
    return returns;
  }
  if (word == "if") return if_statement();
  if (word == "switch") return switch_statement();
  if (is_one_of(word, {"for", "while", "do"})) return loop();
  if (is_one_of(word, {"return", "break", "continue"})) return jump();
  if (word == "unroll") {
    unrolled_loop();
  } else if (word == "lanes") {
    lanes_block();
  } else if (is_one_of(word, {"shared", "per_lane"})) {
    group_declaration();
  } else if (word == "const" || (starts_type() && code_.peek(1).text != "(")) {
    local_declaration();
  } else if (!code_.accept(";")) {
    if (code_.peek().kind == TokenKind::word && code_.peek(1).kind == TokenKind::word)
      code_.unexpected("a statement or a type");
    collective_token_ = code_.position();
    load(expression());
    code_.expect(";");
  }
  return false;
}

// A statement that may be skipped.
bool Parser::branch() {
  const bool unfenced_before = unfenced_read_;
  ++conditions_;
  scopes_.emplace_back();
  const bool returns = statement();
  scopes_.pop_back();
  --conditions_;
  unfenced_read_ |= unfenced_before;
  return returns;
}

bool Parser::compound() {
  code_.expect("{");
  bool returns = false;
  while (!code_.accept("}")) {
    if (code_.peek().kind == TokenKind::end) code_.unexpected("'}'");
    returns |= statement();
  }
  return returns;
}

Value Parser::condition() {
  code_.expect("(");
  Value value = load(expression());
  require(value, {Base::boolean}, "a condition");
  code_.expect(")");
  return value;
}

bool Parser::if_statement() {
  bool returns = true;
  const std::size_t conditions_before = conditions_;
  do {
    code_.expect("if");
    condition();
    ++conditions_;
    returns &= branch();
  } while (code_.peek(1).text == "if" && code_.accept("else"));
  returns &= code_.accept("else") && branch();
  conditions_ = conditions_before;
  return returns;
}

bool Parser::switch_statement() {
  code_.next();
  code_.expect("(");
  const Value value = load(expression());
  if (!value.type.is_index()) fail(at(value), "`switch` takes an int or a uint, not {}", value.type.describe());
  code_.expect(")");
  code_.expect("{");
  switches_.push_back(value.type);
  const bool outer_default = std::exchange(has_default_, false);
  const bool unfenced_before = unfenced_read_;
  const std::size_t reads_before = outside_reads_;
  ++conditions_;
  scopes_.emplace_back();
  bool returns = false;
  do {
    case_label();
    while (!is_one_of(code_.peek().text, {"case", "default", "}"})) returns = statement();
    unfenced_read_ = unfenced_before || outside_reads_ != reads_before;
  } while (!code_.accept("}"));
  scopes_.pop_back();
  --conditions_;
  switches_.pop_back();
  return std::exchange(has_default_, outer_default) && returns;
}

void Parser::case_label() {
  if (code_.accept("default")) {
    has_default_ = true;
  } else {
    code_.expect("case");
    const std::size_t first = code_.position();
    const std::int64_t number = known_integer("a case");
    const std::string label = fmt::format("{}{}", number, switches_.back().is(Base::uint32) ? "u" : "");
    code_.replace(first, code_.last(), spelled(label, label));
  }
  code_.expect(":");
}

// Returns the condition, which has no type if there is none.
Value Parser::for_header() {
  code_.expect("(");
  if (code_.peek().text == "const" || starts_type()) {
    local_declaration();
  } else if (!code_.accept(";")) {
    load(expression());
    code_.expect(";");
  }
  Value test;
  compared_with_.reset();
  if (code_.peek().text != ";") {
    test = load(expression());
    require(test, {Base::boolean}, "a condition");
  }
  test.number = compared_with_;
  code_.expect(";");
  if (code_.peek().text != ")") load(expression());
  code_.expect(")");
  return test;
}

bool Parser::loop() {
  const std::size_t reads_before = outside_reads_;
  const std::size_t blocks_before = blocks_.size();
  scopes_.emplace_back();
  ++conditions_;
  ++loops_;
  const std::string_view word = code_.next().text;
  Value test = word == "for" ? for_header() : word == "while" ? condition() : Value{};
  branch();
  if (word == "do") {
    code_.expect("while");
    test = condition();
    code_.expect(";");
  }
  // What one turn read outside the blocks must not be overwritten by the first blocks of the next.
  if (outside_reads_ != reads_before) {
    unfenced_read_ = true;
    for (std::size_t index = blocks_before; index < blocks_.size(); ++index) {
      guard(blocks_[index]);
      if (blocks_[index].writes && blocks_[index].conditions == conditions_ + 1) break;
    }
  }
  --loops_;
  --conditions_;
  scopes_.pop_back();
  compared_with_ = test.number;
  return test.type.base == Base::none || (test.first == test.last && code_[test.first].text == "true");
}

// The host unrolls only short nests of a known length: more would cost build time and gain nothing.
void Parser::unrolled_loop() {
  constexpr std::int64_t most_host_copies = 64;
  const std::size_t word = code_.position();
  code_.next();
  if (code_.peek().text != "for") code_.unexpected("`for` after `unroll`");
  const std::size_t blocks_before = blocks_.size();
  const std::int64_t siblings = std::exchange(unrolled_copies_, 1);
  loop();
  const std::int64_t turns =
      std::clamp<std::int64_t>(compared_with_.value_or(most_host_copies + 1), 1, most_host_copies + 1);
  const bool on_host = turns * unrolled_copies_ <= most_host_copies && blocks_.size() == blocks_before;
  unrolled_copies_ = std::max(siblings, on_host ? turns * unrolled_copies_ : unrolled_copies_);
  code_.replace(word, {"#pragma unroll", on_host ? "GIMBAL_HOST_UNROLL" : ""});
}

bool Parser::jump() {
  const std::size_t first = code_.position();
  const Token& word = code_.next();
  const bool returns = word.text == "return";
  const bool has_target = !returns && (loops_ > 0 || (word.text == "break" && !switches_.empty()));
  if (block_ && !has_target) fail(word.at, "`{}` cannot leave a `lanes` block; put the rest under an `if`", word.text);
  if (!returns && !has_target) fail(word.at, "`{}` is outside any loop", word.text);
  if (returns && result_.base != Base::none) require(load(expression()), result_, "the result");
  code_.expect(";");
  if (returns && kernel_) {
    kernel_->returns_early = true;
    code_.replace(first, spelled("return", "goto _next"));
  }
  return returns;
}

void Parser::guard(ParsedBlock& block) {
  if (block.writes && !std::exchange(block.guarded, true))
    code_.wrap(block.token, block.token, {}, {barrier_text(read_view_outside_)});
}

// The host may not treat lanes or items as independent where they share a scratch array or an atomic's target.
void Parser::forbid_vectorising() {
  definition_->uses_arrays = true;
  if (kernel_) kernel_->independent_items = false;
  if (block_) block_->independent = false;
}

void Parser::lanes_block() {
  const std::size_t word = code_.position();
  const Location where = code_.next().at;
  if (!kernel_ || kernel_->lanes == 0) fail(where, "`lanes` needs a kernel with lanes, such as kernel(256)");
  if (block_) fail(where, "`lanes` blocks do not nest");
  const bool top_level = scopes_.size() == 1;
  const std::size_t outer_loops = std::exchange(loops_, 0);
  std::vector<Type> outer_switches = std::exchange(switches_, {});
  block_ = Block{};
  scopes_.emplace_back();
  compound();
  scopes_.pop_back();
  const Block block = *std::exchange(block_, std::nullopt);
  loops_ = outer_loops;
  switches_ = std::move(outer_switches);

  // No lane can tell if the barrier is left out after the last block, or after one that kept to its own variables.
  const bool is_last = top_level && code_.peek().text == "}";
  const bool fenced = !is_last && (block.writes || block.reads_writable);
  const char* barrier = fenced ? barrier_text(block.uses_writable_view || (unfenced_read_ && read_view_outside_)) : "";
  const std::string lanes = fmt::format("for (uint lane = 0; lane < {}u; ++lane)", kernel_->lanes);
  code_.replace(word, {"{", fmt::format("{{ {}{}", block.independent ? "GIMBAL_HOST_INDEPENDENT " : "", lanes),
                       fmt::format("{{ _checker.next_phase(); {} if (_checker.lane = lane; true)", lanes)});
  code_.wrap(word, code_.last(), {}, {fmt::format("{} }}", barrier), " }", " _checker.next_phase(); }"});
  blocks_.push_back({word, conditions_, block.writes, false});
  if (unfenced_read_) guard(blocks_.back());
  if (fenced) unfenced_read_ = false;
}

}  // namespace gimbal::kernelc
