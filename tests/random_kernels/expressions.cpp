#include "generator.hpp"

#include <algorithm>
#include <bit>

namespace gimbal::random_kernels {
namespace {

using Number = std::int64_t;

Number wrapped(Number n) { return static_cast<std::uint32_t>(n); }
Number product(Number a, Number b) { return static_cast<Number>(static_cast<std::uint64_t>(a) * b); }

Expression each_component(std::string text, const Expression& a, const Expression& b,
                          const std::function<Number(Number, Number)>& operation) {
  return {std::move(text), [=](Frame& frame) {
            const Value left = a.value(frame);
            Value right = b.value(frame);
            for (std::size_t i = 0; i < 4; ++i) right[i] = operation(left[i], right[i]);
            return right;
          }};
}

/// Brings a result back into the range of its type.
Expression bounded(Type type, const Expression& a) {
  if (type.scalar == Scalar::uint32)
    return each_component(a.text, {"", [](Frame&) { return Value{}; }}, a, [](Number, Number n) { return wrapped(n); });
  return {fmt::format("clamp({}, -{}, {})", a.text, largest, largest), [=](Frame& frame) {
            Value v = a.value(frame);
            for (Number& n : v) n = std::clamp(n, -largest, largest);
            return v;
          }};
}

/// A scalar stands in all four places, which is how it meets a vector.
Value all(Number n) { return {n, n, n, n}; }

Value cross(const Value& a, const Value& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0};
}

Number dot(const Value& a, const Value& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

}  // namespace

std::string Type::name() const {
  constexpr std::array names{"bool", "uint", "int", "float"};
  return names.at(static_cast<std::size_t>(scalar)) + (width > 1 ? std::to_string(width) : "");
}

Type Generator::any_number() { return {static_cast<Scalar>(1 + below(3)), below(2) == 0 ? 1 : 2 + below(3)}; }

Expression Generator::literal(Type type) {
  const bool unsigned_type = type.scalar == Scalar::uint32;
  const auto n = unsigned_type ? static_cast<Number>(below(1000)) : static_cast<Number>(below(15)) - 7;
  const char* suffix = below(2) == 0 ? "" : unsigned_type ? "u" : type.scalar == Scalar::float32 ? ".0f" : "";
  return {fmt::format("{}({}{})", type.name(), n, suffix), [=](Frame&) { return all(n); }};
}

Expression Generator::leaf(Type type) {
  std::vector<Variable> fitting;
  std::ranges::copy_if(visible_, std::back_inserter(fitting), [&](const Variable& each) { return each.type == type; });
  if (!fitting.empty() && below(5) != 0) {
    const Variable chosen = fitting[below(fitting.size())];
    return {chosen.name(), [=](Frame& frame) { return frame.variables[chosen.number]; }};
  }
  if (below(3) == 0) return literal(type);
  return type.width == 1 ? converted(type, 0) : rearranged(type, 0);
}

Expression Generator::condition(int depth) {
  const std::size_t kind = below(depth > 0 ? 6 : 3);
  if (kind < 3) {
    const Type type{any_number().scalar};
    const Expression a = expression(type, depth - 1);
    const Expression b = expression(type, depth - 1);
    return each_component(fmt::format("({} {} {})", a.text, std::array{"<", ">=", "!="}[kind], b.text), a, b,
                          [=](Number l, Number r) {
                            return std::array{l < r, l >= r, l != r}[kind];
                          });
  }

  const Expression a = condition(depth - 1);
  const Expression b = condition(depth - 1);
  return each_component(fmt::format("({} {} {})", a.text, std::array{"&&", "||", "&& !"}[kind - 3], b.text), a, b,
                        [=](Number l, Number r) {
                          return std::array{l && r, l || r, l && !r}[kind - 3];
                        });
}

Expression Generator::arithmetic(Type type, int depth) {
  const std::size_t kind = below(5);
  const Expression a = expression(type, depth - 1);
  const Expression b = expression(kind < 3 && below(3) == 0 ? Type{type.scalar} : type, depth - 1);
  if (kind >= 3)
    return each_component(fmt::format("{}({}, {})", kind == 3 ? "min" : "max", a.text, b.text), a, b,
                          [=](Number l, Number r) { return kind == 3 ? std::min(l, r) : std::max(l, r); });

  return bounded(type,
                 each_component(fmt::format("({} {} {})", a.text, "+-*"[kind], b.text), a, b, [=](Number l, Number r) {
                   return std::array{l + r, l - r, product(l, r)}[kind];
                 }));
}

Expression Generator::bits(int depth) {
  constexpr std::array forms{"({} ^ {})",       "({} & ~{})",      "({} << ({} & 31))", "({} >> {} % 32)",
                             "({} / ({} | 1))", "({} % ({} | 1))", "mul_hi({}, {})",    "popcount({} | {})"};
  const std::size_t kind = below(forms.size());
  const Expression a = expression(word, depth - 1);
  const Expression b = expression(word, depth - 1);
  return each_component(fmt::format(fmt::runtime(forms[kind]), a.text, b.text), a, b, [=](Number left, Number right) {
    const auto l = static_cast<std::uint32_t>(left);
    const auto r = static_cast<std::uint32_t>(right);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{l} * r >> 32);
    const auto ones = static_cast<std::uint32_t>(std::popcount(l | r));
    return std::array{l ^ r, l & ~r, l << r % 32, l >> r % 32, l / (r | 1), l % (r | 1), high, ones}[kind];
  });
}

/// A constructor, a swizzle or a subscript.
Expression Generator::rearranged(Type type, int depth) {
  if (type.width > 1 && (depth <= 0 || below(2) == 0)) {
    const std::size_t split = 1 + below(type.width - 1);
    const Expression a = expression({type.scalar, split}, depth - 1);
    const Expression b = expression({type.scalar, type.width - split}, depth - 1);
    return {fmt::format("{}({}, {})", type.name(), a.text, b.text), [=](Frame& frame) {
              Value v = a.value(frame);
              std::copy_n(b.value(frame).begin(), 4 - split, &v[split]);
              return v;
            }};
  }

  const std::size_t width = 2 + below(3);
  const Expression whole = expression({type.scalar, width}, depth - 1);
  if (type.width == 1 && below(2) == 0) {
    const Expression index = expression(word, depth - 1);
    return {fmt::format("{}[{} % {}]", whole.text, index.text, width), [=](Frame& frame) {
              return all(whole.value(frame)[static_cast<std::size_t>(index.value(frame)[0]) % width]);
            }};
  }

  std::array<std::size_t, 4> picks{};
  std::string text = whole.text + ".";
  for (std::size_t i = 0; i < 4; ++i) picks[i] = i < type.width ? below(width) : picks[0];
  for (std::size_t i = 0; i < type.width; ++i) text += "xyzw"[picks[i]];
  return {text, [=](Frame& frame) {
            const Value v = whole.value(frame);
            return Value{v[picks[0]], v[picks[1]], v[picks[2]], v[picks[3]]};
          }};
}

/// From another type, or from memory.
Expression Generator::converted(Type type, int depth) {
  if (type.scalar != Scalar::uint32 && depth > 0 && (type.width > 1 || below(2) == 0)) {
    const Expression other =
        expression({type.scalar == Scalar::int32 ? Scalar::float32 : Scalar::int32, type.width}, depth - 1);
    return {fmt::format("{}{}({})", type.width > 1 ? "to_" : "", type.name(), other.text), other.value};
  }
  if (type.width > 1) return rearranged(type, depth);

  const Expression index =
      depth > 0 ? expression(word, depth - 1) : Expression{"v0", [](Frame& frame) { return frame.variables[0]; }};
  const std::size_t shift = below(input_count);
  const std::string element = fmt::format("x[({} + {}) % {}]", index.text, shift, input_count);
  const auto read = [=](Frame& frame) {
    return frame.x[(static_cast<std::size_t>(index.value(frame)[0]) + shift) % input_count];
  };
  if (type.scalar == Scalar::uint32) return {element, [=](Frame& frame) { return all(read(frame)); }};
  return {fmt::format("{}(small[{} % 8])", type.name(), element), [=](Frame& frame) {
            return all(std::array{-9, -4, -2, -1, 1, 2, 3, 7}[read(frame) % 8]);
          }};
}

/// Products of float vectors, all below 2^24.
Expression Generator::geometry(Type type, int depth) {
  const Type operand{Scalar::float32, type.width == 4 ? 4U : 3U};
  const Expression a = expression(operand, depth - 1);
  const Expression b = expression(operand, depth - 1);
  const Expression c = leaf(operand);
  const std::string matrix = fmt::format("float3x3({}, {}, {})", a.text, b.text, c.text);
  const bool other = below(2) == 0;
  const std::array texts{other ? "determinant(" + matrix + ")" : fmt::format("dot({}, {})", a.text, b.text),
                         fmt::format("cross({}, {}).xy", a.text, b.text),
                         fmt::format("({}({}) * {})", other ? "transpose" : "", matrix, c.text),
                         fmt::format("quat_mul({}, {})", a.text, b.text)};

  return bounded(type, {texts.at(type.width - 1), [=](Frame& frame) {
                          const Value p = a.value(frame);
                          const Value q = b.value(frame);
                          const Value r = c.value(frame);
                          if (type.width == 1) return all(other ? dot(cross(p, q), r) : dot(p, q));
                          if (type.width == 3 && other) return Value{dot(p, r), dot(q, r), dot(r, r), 0};

                          Value v = cross(p, q);
                          for (std::size_t i = 0; i < 3; ++i) {
                            if (type.width == 3) v[i] = p[i] * r[0] + q[i] * r[1] + r[i] * r[2];
                            if (type.width == 4) v[i] += p[3] * q[i] + q[3] * p[i];
                          }
                          if (type.width == 4) v[3] = p[3] * q[3] - dot(p, q);
                          return v;
                        }});
}

Expression Generator::call(std::size_t function, const Variable& counter, int depth) {
  const Expression argument = expression(functions_[function].parameter, depth);
  return {fmt::format("f{}(x, {}, {})", function, counter.name(), argument.text),
          [=, body = functions_[function].body](Frame& frame) {
            Frame inner{frame.x};
            inner.variables[0] = frame.variables[counter.number];
            inner.variables[1] = argument.value(frame);
            body.run(inner);
            frame.variables[counter.number] = inner.variables[0];
            return inner.result;
          }};
}

Expression Generator::expression(Type type, int depth) {
  if (depth <= 0) return leaf(type);

  const std::size_t kind = below(8);
  if (kind == 0) return rearranged(type, depth);
  if (kind == 1) return converted(type, depth);
  if (kind < 4 && type == word) return bits(depth);
  if (kind == 2 && type.scalar == Scalar::float32) return geometry(type, depth);
  if (kind != 4) return arithmetic(type, depth);

  const Expression test = condition(depth - 1);
  const Expression a = expression(type, depth - 1);
  const Expression b = expression(type, depth - 1);
  return {fmt::format("({} ? {} : {})", test.text, a.text, b.text),
          [=](Frame& frame) { return (test.value(frame)[0] != 0 ? a : b).value(frame); }};
}

}  // namespace gimbal::random_kernels
