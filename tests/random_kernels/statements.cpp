#include "generator.hpp"

#include <utility>

namespace gimbal::random_kernels {
namespace {

Statement in_turn(const Statement& first, const Statement& second) {
  return {first.text + second.text, [a = first.run, b = second.run](Frame& frame) {
            const Flow flow = a(frame);
            return flow == Flow::next ? b(frame) : flow;
          }};
}

Statement storing(std::string text, std::size_t variable, const Expression& value) {
  return {std::move(text), [=](Frame& frame) {
            frame.variables[variable] = value.value(frame);
            return Flow::next;
          }};
}

Statement returning(const Expression& value) {
  return {"return " + value.text + ";\n", [=](Frame& frame) {
            frame.result = value.value(frame);
            return Flow::returned;
          }};
}

Statement only_if(const Expression& test, const Statement& body) {
  return {fmt::format("if ({}) {}", test.text, body.text),
          [=](Frame& frame) { return test.value(frame)[0] != 0 ? body.run(frame) : Flow::next; }};
}

}  // namespace

/// Stirs a value into v0, so that no fault is lost on the way to the result.
Statement Generator::checksum(const Expression& of, Type type) {
  std::string text;
  for (std::size_t i = 0; i < type.width; ++i)
    text +=
        fmt::format("v0 = v0 * 31 + uint(int({}{}));\n", of.text, type.width > 1 ? std::string{'.', "xyzw"[i]} : "");

  return {text, [=](Frame& frame) {
            for (std::size_t i = 0; i < type.width; ++i)
              frame.variables[0].fill(static_cast<std::uint32_t>(frame.variables[0][0] * 31 + of.value(frame)[i]));
            return Flow::next;
          }};
}

Statement Generator::declaration() {
  const Variable variable{variables_++, any_number()};
  const Expression value = expression(variable.type, 3);
  visible_.push_back(variable);
  return storing(fmt::format("{} {} = {};\n", variable.type.name(), variable.name(), value.text), variable.number,
                 value);
}

/// Of a whole variable, of two components, or of one that is chosen at run time.
Statement Generator::assignment() {
  Variable target = visible_[below(visible_.size())];
  if (!target.writable || target.number == 0) target = visible_[1];
  const std::size_t width = target.type.width;
  const std::size_t parts = width == 1 ? 0 : below(3);
  const Expression value = expression({target.type.scalar, parts == 0 ? width : parts}, 2);
  if (parts == 0) return storing(fmt::format("{} = {};\n", target.name(), value.text), target.number, value);

  const Expression index = expression(word, 1);
  const std::size_t first = below(width);
  const std::size_t second = (first + 1 + below(width - 1)) % width;
  const std::string place =
      parts == 1 ? fmt::format("[{} % {}]", index.text, width) : std::string{'.', "xyzw"[first], "xyzw"[second]};
  return {fmt::format("{}{} = {};\n", target.name(), place, value.text), [=](Frame& frame) {
            const Value v = value.value(frame);
            const std::size_t at = parts == 1 ? static_cast<std::size_t>(index.value(frame)[0]) % width : first;
            frame.variables[target.number][at] = v[0];
            if (parts == 2) frame.variables[target.number][second] = v[1];
            return Flow::next;
          }};
}

/// A call changes v0, so it shows whether the branch of `?:` that it stands in was taken.
Statement Generator::calling() {
  const std::size_t function = first_callable_ + below(functions_.size() - first_callable_);
  const Variable variable{variables_++, functions_[function].result};
  Expression value = call(function, visible_[0], 1);
  if (below(2) == 0) {
    const Expression test = condition(1);
    const Expression other = leaf(variable.type);
    value = {fmt::format("{} ? {} : {}", test.text, value.text, other.text),
             [=](Frame& frame) { return (test.value(frame)[0] != 0 ? value : other).value(frame); }};
  }

  visible_.push_back(variable);
  return storing(fmt::format("{} {} = {};\n", variable.type.name(), variable.name(), value.text), variable.number,
                 value);
}

Statement Generator::branch(int depth) {
  const bool by_switch = below(3) == 0;
  const Expression test = by_switch ? expression(word, 1) : condition(2);
  const Statement a = block(2, depth - 1);
  const Statement b = block(1, depth - 1);
  if (!by_switch)
    return {fmt::format("if ({}) {}else {}", test.text, a.text, b.text),
            [=](Frame& frame) { return (test.value(frame)[0] != 0 ? a : b).run(frame); }};

  return {
      fmt::format("switch ({} % 3) {{\ncase 0: {}case 1: {}break;\ndefault: break;\n}}\n", test.text, a.text, b.text),
      [=, both = in_turn(a, b)](Frame& frame) {
        const auto chosen = test.value(frame)[0] % 3;
        const Flow flow = chosen == 2 ? Flow::next : (chosen == 0 ? both : b).run(frame);
        return flow == Flow::broke ? Flow::next : flow;
      }};
}

Statement Generator::loop(int depth) {
  const Variable turn{variables_++, word, false};
  const auto turns = static_cast<std::int64_t>(1 + below(4));
  visible_.push_back(turn);
  const bool was_in_loop = std::exchange(in_loop_, true);
  const Statement body = block(3, depth - 1);
  in_loop_ = was_in_loop;
  visible_.pop_back();

  return {fmt::format("for (uint {0} = 0; {0} < {1}; ++{0}) {2}", turn.name(), turns, body.text), [=](Frame& frame) {
            Flow flow = Flow::next;
            for (std::int64_t i = 0; i < turns && (flow == Flow::next || flow == Flow::continued); ++i) {
              frame.variables[turn.number].fill(i);
              flow = body.run(frame);
            }
            return flow == Flow::returned ? flow : Flow::next;
          }};
}

/// For one item in four, so that most go on to the rest of the function.
Statement Generator::leaving() {
  const Expression test{"(v0 >> 5) % 4 == 0",
                        [](Frame& frame) { return Value{(frame.variables[0][0] >> 5) % 4 == 0 ? 1 : 0}; }};
  const std::size_t kind = in_loop_ ? below(3) : 0;
  if (kind == 0) return only_if(test, returning(expression(result_, 1)));
  return only_if(test, {kind == 1 ? "break;\n" : "continue;\n",
                        [=](Frame&) { return kind == 1 ? Flow::broke : Flow::continued; }});
}

Statement Generator::statement(int depth) {
  const std::size_t kind = below(depth > 0 ? 8 : 6);
  if (kind == 0) return leaving();
  if (kind < 3) return assignment();
  if (kind == 3 && functions_.size() > first_callable_) return calling();
  if (kind < 6) return declaration();
  return kind == 6 ? branch(depth) : loop(depth);
}

Statement Generator::block(std::size_t statements, int depth) {
  const std::size_t outer = visible_.size();
  Statement all{"{\n", [](Frame&) { return Flow::next; }};
  while (statements-- > 0) all = in_turn(all, statement(depth));

  for (; visible_.size() > outer; visible_.pop_back()) {
    const Variable last = visible_.back();
    all = in_turn(all, checksum({last.name(), [=](Frame& frame) { return frame.variables[last.number]; }}, last.type));
  }
  all.text += "}\n";
  return all;
}

void Generator::draw_function(Type result, Type parameter, std::size_t statements) {
  visible_ = {{0, word}, {1, parameter}};
  variables_ = 2;
  result_ = result;

  Statement body = block(statements, 2);
  body = in_turn(body, checksum({"v1", [](Frame& frame) { return frame.variables[1]; }}, parameter));
  functions_.push_back({result, parameter, in_turn(body, returning(expression(result, 2)))});
}

std::size_t Generator::draw_root() {
  first_callable_ = functions_.size();
  for (int helper = 0; helper < 2; ++helper) {
    const Type result = any_number();
    draw_function(result, any_number(), 3);
  }
  draw_function(word, word, 7);
  return functions_.size() - 1;
}

std::string Generator::text() const {
  std::string text = "const int small[8] = {-9, -4, -2, -1, 1, 2, 3, 7};\n";
  for (std::size_t i = 0; i < functions_.size(); ++i)
    text += fmt::format("{} f{}(In<uint> x, inout uint v0, {} v1) {{\n{}}}\n", functions_[i].result.name(), i,
                        functions_[i].parameter.name(), functions_[i].body.text);
  return text;
}

std::uint32_t Generator::run(std::size_t root, std::span<const std::uint32_t> x, std::uint32_t item) const {
  Frame frame{x};
  frame.variables[0].fill(static_cast<std::uint32_t>(item * 2654435761U));
  frame.variables[1].fill(item);
  functions_[root].body.run(frame);
  return static_cast<std::uint32_t>(frame.result[0] ^ frame.variables[0][0]);
}

}  // namespace gimbal::random_kernels
