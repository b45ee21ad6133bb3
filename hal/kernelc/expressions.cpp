#include "parser.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

using Kind = Symbol::Kind;

constexpr std::size_t max_operators = 2000;  // In one chain. Compilers recurse on it.

int precedence(std::string_view symbol) {
  static const std::map<std::string_view, int> levels{{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                                                      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                                                      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = levels.find(symbol);
  return found == levels.end() ? 0 : found->second;
}

std::int64_t wrap_to(const Type& type, std::uint64_t number) {
  if (type.is(Base::int32)) return static_cast<std::int32_t>(number);
  return static_cast<std::uint32_t>(number);
}

std::optional<std::uint64_t> fold(std::string_view operation, std::int64_t left, std::int64_t right) {
  if (operation == "+") return left + right;
  if (operation == "-") return left - right;
  if (operation == "*") return static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right);
  if (operation == "&") return left & right;
  if (operation == "|") return left | right;
  if (operation == "^") return left ^ right;
  if (operation == "/" && right != 0) return left / right;
  if (operation == "%" && right != 0) return left % right;
  if (operation == "<<" && right >= 0 && right < 32) return left << right;
  if (operation == ">>" && right >= 0 && right < 32) return left >> right;
  if (operation == "<" || operation == ">=") return (left < right) == (operation == "<");
  if (operation == ">" || operation == "<=") return (left > right) == (operation == ">");
  if (operation == "==" || operation == "!=") return (left == right) == (operation == "==");
  if (operation == "&&") return left != 0 && right != 0;
  if (operation == "||") return left != 0 || right != 0;
  return std::nullopt;
}

std::optional<std::int64_t> slope_of(std::string_view operation, const Value& left, const Value& right) {
  constexpr std::int64_t steepest = 16;
  if (!left.slope || !right.slope) return std::nullopt;
  if (left.slope == 0 && right.slope == 0) return 0;
  std::int64_t slope = -1;
  if (operation == "+") slope = *left.slope + *right.slope;
  if (operation == "-") slope = *left.slope - *right.slope;
  if (operation == "*" && (left.number || right.number))
    slope = left.number ? *left.number * *right.slope : *right.number * *left.slope;
  return slope >= 0 && slope <= steepest ? std::optional(slope) : std::nullopt;
}

std::optional<Type> result_of(std::string_view operation, const Type& left, const Type& right) {
  const Type truth{Base::boolean};
  const bool same = left == right;
  if (is_one_of(operation, {"+", "-", "*", "/"})) {
    if (left.is_number() && right.is_number() && left.base == right.base &&
        (same || left.width == 1 || right.width == 1))
      return left.width > 1 ? left : right;
  } else if (is_one_of(operation, {"<<", ">>"})) {
    if (left.is_integer() && right.is_integer()) return left;
  } else if (is_one_of(operation, {"%", "&", "|", "^"})) {
    if (same && left.is_integer()) return left;
  } else if (same && left == truth) {
    if (is_one_of(operation, {"&&", "||", "==", "!="})) return truth;
  } else if (same && left.is_number() && !left.is_vector() && !is_one_of(operation, {"&&", "||"})) {
    return truth;
  }
  return std::nullopt;
}

}  // namespace

void Parser::require(const Value& value, const Type& type, std::string_view what) {
  if (value.type == type) return;
  const bool castable = value.type.is_number() && type.is_number() && value.type.width == 1 && type.width == 1;
  fail(at(value), "{} must be {}, not {}{}", what, type.describe(), value.type.describe(),
       castable ? fmt::format("; nothing converts by itself, so write {}(...) or a literal of that type", type.name())
                : "");
}

std::string Parser::site(const Value& place) {
  const std::string_view name = place.place ? place.place->name : "";
  program_.sites.push_back({at(place), name, place.place ? place.place->index : 0, place.type.has_padding()});
  return fmt::format("_sites[{}]", program_.sites.size() - 1);
}

Value Parser::load(Value value) {
  if (value.type.is_array()) fail(at(value), "an array is only subscripted, or passed as `inout`");
  if (value.place) access(value, Use::read);
  value.place = nullptr;
  return value;
}

void Parser::check_writable(const Value& place) {
  if (!place.place) fail(at(place), "this is not a variable, so it cannot be changed");
  const Symbol& symbol = *place.place;
  if (symbol.access == Access::read)
    fail(at(place), "'{}' is an In view, which is never written; make it InOut", symbol.name);
  if (symbol.read_only) fail(at(place), "'{}' is read-only; copy it to a local variable", symbol.name);
  if (!kernel_ || kernel_->lanes == 0) return;
  if (!block_ && symbol.kind != Kind::local)
    fail(at(place), "code outside the blocks writes only its own locals; write '{}' in a `lanes` block", symbol.name);
  if (block_ && symbol.kind == Kind::local && !symbol.in_block)
    fail(at(place), "'{}' is the same for all lanes, so a block cannot assign it; make it `per_lane` or `shared`",
         symbol.name);
}

void Parser::access(const Value& place, Use use) {
  if (use != Use::read) {
    check_writable(place);
    ++side_effects_;
  }
  const Symbol& symbol = *place.place;
  if (symbol.access == Access::write && use != Use::write)
    fail(at(place), "'{}' is an Out view, which is never read; make it InOut", symbol.name);
  if (symbol.kind != Kind::shared && (symbol.kind != Kind::view || symbol.read_only)) return;

  if (block_) {
    (use == Use::read ? block_->reads_writable : block_->writes) = true;
    block_->uses_writable_view |= symbol.kind == Kind::view;
  } else {
    unfenced_read_ = true;
    read_view_outside_ |= symbol.kind == Kind::view;
    ++outside_reads_;
  }
  const char* name = use == Use::read ? "read" : use == Use::write ? "write" : use == Use::update ? "update" : "atomic";
  code_.wrap(place.first, place.last, {.checked = "_checker.touch("},
             {.checked = fmt::format(", Use::{}, {})", name, site(place))});
}

Value Parser::expression() {
  Value value = assignment();
  for (std::size_t count = 0; code_.accept(","); ++count) {
    if (count == max_operators) fail(at(value), "an expression has at most {} operators in a row", max_operators);
    load(value);
    value = since(value.first, load(assignment()).type);
  }
  return value;
}

Value Parser::assignment() {
  Value target = conditional();
  const Token& symbol = code_.peek();
  if (!is_one_of(symbol.text, {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})) return target;
  const Deeper deeper(*this);
  code_.next();
  if (target.first == statement_start_) collective_token_ = code_.position();
  Value value = load(assignment());
  if (symbol.text != "=") value = operate(symbol, symbol.text.substr(0, symbol.text.size() - 1), target, value);
  require(value, target.type, "the assigned value");
  access(target, symbol.text == "=" ? Use::write : Use::update);
  return since(target.first, target.type);
}

Value Parser::conditional() {
  Value test = binary(1);
  if (!code_.accept("?")) return test;
  const Deeper deeper(*this);
  require(load(test), {Base::boolean}, "a condition");
  ++conditions_;
  const Value yes = load(expression());
  code_.expect(":");
  const Value no = load(conditional());
  --conditions_;
  require(no, yes.type, "the value after ':'");
  Value value = since(test.first, yes.type);
  value.constant = test.constant && yes.constant && no.constant;
  if (test.number && yes.number && no.number) value.number = *test.number != 0 ? yes.number : no.number;
  return value;
}

Value Parser::binary(int least_precedence) {
  Value left = unary();
  for (std::size_t count = 0; precedence(code_.peek().text) >= least_precedence; ++count) {
    const Token& symbol = code_.next();
    if (count == max_operators) fail(symbol.at, "an expression has at most {} operators in a row", max_operators);
    left = load(left);
    const std::size_t may_skip = is_one_of(symbol.text, {"&&", "||"}) ? 1 : 0;
    conditions_ += may_skip;
    const Value right = load(binary(precedence(symbol.text) + 1));
    conditions_ -= may_skip;
    left = operate(symbol, symbol.text, left, right);
  }
  return left;
}

Value Parser::operate(const Token& symbol, std::string_view operation, const Value& left, const Value& right) {
  const auto is_signed = [](const Value& each) { return each.type.is(Base::int32) || each.type.is(Base::int64); };
  if (operation == "%" && (is_signed(left) || is_signed(right)))
    fail(symbol.at, "'%' takes unsigned operands only, since devices disagree on negative ones");
  const std::optional<Type> type = result_of(operation, left.type, right.type);
  if (!type) {
    fail(symbol.at, "'{}' does not take {} and {}{}", symbol.text, left.type.describe(), right.type.describe(),
         left.type.base == right.type.base
             ? ""
             : "; nothing converts by itself, so cast one, or write literals as 1.0f, 1 or 1u");
  }
  Value value = since(left.first, *type);
  value.constant = left.constant && right.constant;
  value.slope = slope_of(operation, left, right);
  if (left.number && right.number)
    if (const auto number = fold(operation, *left.number, *right.number)) value.number = wrap_to(*type, *number);
  if (operation == "<" || operation == "<=") compared_with_ = right.number;
  if (is_one_of(operation, {"/", "%"}) && right.type.is_integer() && !right.constant)
    code_.wrap(right.first, right.last, {.checked = "host::divisor("}, {.checked = fmt::format(", {})", site(right))});
  return value;
}

Value Parser::increment(const Token& symbol, const Value& target, std::size_t first) {
  if (!target.type.is_integer()) fail(symbol.at, "'{}' takes an integer, not {}", symbol.text, target.type.describe());
  access(target, Use::update);
  return since(first, target.type);
}

Value Parser::unary() {
  const Deeper deeper(*this);
  const std::size_t first = code_.position();
  const Token& symbol = code_.peek();
  if (is_one_of(symbol.text, {"*", "&"})) fail(symbol.at, "there are no pointers; use an `inout` parameter");
  if (!is_one_of(symbol.text, {"-", "+", "!", "~", "++", "--"})) return postfix();
  code_.next();
  if (symbol.text.size() == 2) return increment(symbol, unary(), first);
  Value value = load(unary());
  if (!(symbol.text == "!"   ? value.type.is(Base::boolean)
        : symbol.text == "~" ? value.type.is_integer()
                             : value.type.is_number()))
    fail(symbol.at, "'{}' does not take {}", symbol.text, value.type.describe());
  value.first = first;
  if (value.slope != 0) value.slope.reset();
  if (value.number) {
    const std::int64_t old = *value.number;
    value.number = wrap_to(value.type, symbol.text == "-"   ? -old
                                       : symbol.text == "~" ? ~old
                                       : symbol.text == "!" ? old ^ 1
                                                            : old);
  }
  return value;
}

Value Parser::postfix() {
  Value value = primary();
  while (true) {
    if (code_.peek().text == "[") {
      subscript(value);
    } else if (code_.accept(".")) {
      member(value);
    } else if (is_one_of(code_.peek().text, {"++", "--"})) {
      const Token& symbol = code_.next();
      value = increment(symbol, value, value.first);
    } else {
      return value;
    }
  }
}

// A C++ compiler vectorises an access only if it can see that the 32-bit index does not wrap from lane to lane.
void Parser::show_stride(const Value& index) {
  if (index.slope.value_or(0) == 0 ||
      (index.first == index.last && is_one_of(code_[index.first].text, {"item", "lane"})))
    return;
  if (!block_ && index.slope != 1) return;
  const std::string step = block_ ? fmt::format(", {}u * lane)", *index.slope) : ", std::ptrdiff_t{item} - _first)";
  code_.wrap(index.first, index.last, {.host = "host::strided("}, {.host = step});
}

void Parser::subscript(Value& value) {
  const std::size_t open = code_.position();
  const bool of_view = value.place && value.place->kind == Kind::view && value.first == value.last;
  if (!of_view && !value.type.is_array())
    fail(code_.peek().at, "{} cannot be subscripted{}", value.type.name(),
         value.type.is_vector() ? "; use .x to .w" : "");
  code_.next();
  const Value index = load(assignment());
  if (!index.type.is_index()) fail(at(index), "an index is an int or a uint, not {}", index.type.describe());
  code_.expect("]");
  const std::string count =
      of_view ? fmt::format("_call.view_counts[{}]", value.place->index) : std::to_string(value.type.extents[0]);
  code_.replace(open, {of_view ? "(" : "[", "[", "[host::within("});
  code_.replace(code_.last(), {of_view ? ")" : "]", "]", fmt::format(", {}, {})]", count, site(value))});
  value.last = code_.last();
  show_stride(index);
  value.slope = index.slope == 0 && (of_view || value.slope == 0) ? index.slope : std::nullopt;
  if (!of_view) {
    value.type.extents.erase(value.type.extents.begin());
  } else if (index.first == index.last && code_[index.first].text == "item") {
    value.place->per_item |= conditions_ == 0 && !kernel_->returns_early;
  }
}

void Parser::member(Value& value) {
  const Token& name = code_.expect_word("a member's name");
  value.last = code_.last();
  if (value.type.is_vector()) {
    if (name.text.size() != 1 || std::string_view("xyzw").find(name.text) >= value.type.width)
      fail(name.at, "{} has no member '{}'. There are no swizzles, but xyz(v) gives three of four", value.type.name(),
           name.text);
    value.type.width = 1;
    value.component = true;
    return;
  }
  if (value.type.record && !value.type.is_array()) {
    const std::vector<Member>& members = value.type.record->members;
    if (const auto found = std::ranges::find(members, name.text, &Member::name); found != members.end()) {
      value.type = found->type;
      return code_.wrap(value.last, value.last, {"u_"}, {});
    }
  }
  fail(name.at, "{} has no member '{}'", value.type.describe(), name.text);
}

Value Parser::primary() {
  const std::size_t first = code_.position();
  const Token& token = code_.peek();
  if (token.kind == TokenKind::number) return literal();
  if (code_.accept("(")) {
    if (starts_type() && code_.peek(1).text == ")")
      fail(token.at, "there are no C casts; write {}(...)", code_.peek().text);
    Value value = expression();
    code_.expect(")");
    value.first = first;
    value.last = code_.last();
    return value;
  }
  if (token.kind != TokenKind::word) code_.unexpected("a value");
  if (code_.peek(1).text == "(") return call();
  if (is_one_of(token.text, {"item", "item_count", "group", "group_count", "lane"})) return index_word();
  if (!code_.accept("true") && !code_.accept("false")) return variable();
  return {.type = {Base::boolean}, .first = first, .last = first, .constant = true, .number = token.text == "true"};
}

Value Parser::index_word() {
  const Token& word = code_.next();
  if (!kernel_) fail(word.at, "'{}' exists only in a kernel; pass it to the function", word.text);
  if (word.text.starts_with("item") != (kernel_->lanes == 0))
    fail(word.at, "'{}' exists only in a kernel {} lanes", word.text, kernel_->lanes == 0 ? "with" : "without");
  if (word.text == "lane" && !block_) fail(word.at, "'lane' exists only inside a `lanes` block");
  code_.wrap(code_.last(), code_.last(), {"k_"}, {});
  Value value = since(code_.last(), {Base::uint32});
  value.slope = is_one_of(word.text, {"item", "lane"}) ? 1 : 0;
  return value;
}

Value Parser::variable() {
  const std::size_t token = code_.position();
  const Token& name = code_.next();
  Symbol* symbol = find(name.text);
  if (!symbol || symbol->kind == Kind::function || symbol->kind == Kind::structure)
    fail(name.at, "'{}' is not a variable here", name.text);
  if (!symbol->defined) fail(name.at, "'{}' is used in its own initial value", name.text);
  Text text = spelled(fmt::format("u_{}", name.text), std::string(name.text));
  if (symbol->kind == Kind::constant) {
    use_helper(*symbol);
    text.device[0] = 'c';
  } else if (symbol->kind == Kind::shared) {
    text.device[0] = 's';
  } else if (symbol->kind == Kind::inout) {
    text.device = fmt::format("K_VALUE({})", text.device);
  } else if (symbol->kind == Kind::per_lane) {
    if (!block_ && token != per_lane_token_)
      fail(name.at, "'{}' is `per_lane`, so it stands only in a block or as a collective's argument", name.text);
    text.checked = text.host += "[lane]";
  } else if (symbol->kind == Kind::view && code_.peek().text != "[") {
    fail(name.at, "view '{}' can only be subscripted; to share code that takes a view, use a macro", name.text);
  }
  code_.replace(token, text);
  const bool varies = symbol->kind == Kind::per_lane || symbol->in_block ||
                      (symbol->kind == Kind::local && kernel_ && kernel_->lanes == 0);
  return {.type = symbol->type,
          .first = token,
          .last = token,
          .place = symbol,
          .constant = symbol->kind == Kind::constant,
          .number = symbol->number,
          .slope = varies ? symbol->slope : 0};
}

}  // namespace gimbal::kernelc
