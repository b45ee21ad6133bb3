#pragma once

#include <gimbal/compute/detail/node.hpp>

namespace gimbal::compute {

/// A formula over arrays, matrices, numbers and hal::Values, which yields a float, double, int32_t, uint32_t or bool
/// for each element. Nothing runs until it is assigned.
template <class T> class Expression {
  static_assert(detail::type_of<T> != detail::Type::other, "Expressions take float, double, int32_t and uint32_t");

public:
  /// The type of the formula's value.
  using Element = T;
  /// The same number everywhere.
  Expression(T number) : node_(detail::scalar_node(detail::type_of<T>, &number)) {}
  /// A number that is read again at each submit.
  Expression(const hal::Value<T>& value)
      : node_(detail::live_node(detail::type_of<T>, {std::make_shared<hal::Value<T>>(value), &value.get()})) {
    static_assert(!std::same_as<T, bool>, "Use a hal::Value<std::uint32_t> as a switch");
  }
  template <detail::HasRegion V>
    requires detail::Of<V, T>
  /// The elements of an array or a view.
  Expression(const V& view) : node_(detail::load_node(view.region())) {}
  explicit Expression(detail::NodePointer node) : node_(std::move(node)) {}
  const detail::NodePointer& node() const { return node_; }

private:
  detail::NodePointer node_;
};

namespace detail {

template <class A> struct Yield {};
template <class T> struct Yield<Expression<T>> : std::type_identity<T> {};
template <class T> struct Yield<hal::Value<T>> : std::type_identity<T> {};
template <HasRegion V> struct Yield<V> : std::type_identity<ElementOf<V>> {};

template <class A>
concept Number = std::is_arithmetic_v<A>;

template <Number A> struct Yield<A> {
  using Integer = std::conditional_t<std::is_signed_v<A>, std::int32_t, std::uint32_t>;
  using type = std::conditional_t<std::is_floating_point_v<A>, float, Integer>;
};

template <class A> using YieldOf = typename Yield<A>::type;

template <class A>
concept Operand = requires { typename YieldOf<A>; };
template <class A>
concept Formula = Operand<A> && !Number<A>;
template <class A, class B>
concept Operands = Operand<A> && Operand<B> && (Formula<A> || Formula<B>);

/// C++'s promotions, except that a plain number takes the type of the other side where that loses no fraction.
template <class A, class B> constexpr auto promoted() {
  if constexpr (Number<A> && !Number<B>) {
    return promoted<B, A>();
  } else if constexpr (!Number<A> && std::is_integral_v<B>) {
    return decltype(+YieldOf<A>{}){};
  } else {
    return decltype(YieldOf<A>{} + YieldOf<B>{}){};
  }
}
template <class A, class B = A> using Common = decltype(promoted<A, B>());
/// The type that a function of real numbers works in.
template <class A, class B = A> using Real = decltype(Common<A, B>{} + 0.0F);

template <class T, class A> NodePointer node_as(const A& operand) {
  if constexpr (Number<A>) {
    return Expression<T>(static_cast<T>(operand)).node();
  } else {
    return convert_node(type_of<T>, Expression<YieldOf<A>>(operand).node());
  }
}

template <class Result, class T, class... Operands> Expression<Result> apply(Op op, const Operands&... operands) {
  return Expression<Result>(make_node(op, type_of<Result>, node_as<T>(operands)...));
}

}  // namespace detail

/// Converts as static_cast does. A float that the integer type cannot hold gives an unspecified value.
template <class T, detail::Operand A> Expression<T> cast(const A& a) { return Expression<T>(detail::node_as<T>(a)); }

/// `a` where `condition` holds, else `b`. Both are computed.
template <detail::Formula C, detail::Operand A, detail::Operand B>
auto where(const C& condition, const A& a, const B& b) {
  using T = detail::Common<A, B>;
  return Expression<T>(detail::make_node(detail::Op::where, detail::type_of<T>, detail::node_as<bool>(condition),
                                         detail::node_as<T>(a), detail::node_as<T>(b)));
}

/// The place of the element that is being assigned, counted row after row, modulo 2^32.
Expression<std::uint32_t> element_index();
/// The row of that element.
Expression<std::uint32_t> row_index();
/// Its column.
Expression<std::uint32_t> column_index();

// Each line below defines NAME, which converts its operands to T and yields RESULT. T must meet NEEDS.
#define GIMBAL_UNARY(NAME, OP, TYPE, RESULT, NEEDS)                               \
  template <detail::Formula A> auto NAME(const A& a) {                            \
    using T = TYPE;                                                               \
    static_assert(NEEDS, #NAME " does not take this type; convert it with cast"); \
    return detail::apply<RESULT, T>(detail::Op::OP, a);                           \
  }
#define GIMBAL_BINARY(NAME, OP, TYPE, RESULT, NEEDS)                              \
  template <class A, class B>                                                     \
    requires detail::Operands<A, B>                                               \
  auto NAME(const A& a, const B& b) {                                             \
    using T = TYPE;                                                               \
    static_assert(NEEDS, #NAME " does not take this type; convert it with cast"); \
    return detail::apply<RESULT, T>(detail::Op::OP, a, b);                        \
  }
#define GIMBAL_COMMON detail::Common<A, B>
#define GIMBAL_REAL detail::Real<A, B>
#define GIMBAL_IS_FLOAT (std::same_as<T, float>)

GIMBAL_UNARY(operator-, negate, detail::Common<A>, T, true)
GIMBAL_UNARY(operator!, logical_not, bool, T, true)
GIMBAL_UNARY(operator~, bit_not, detail::Common<A>, T, std::integral<T>)
GIMBAL_UNARY(abs, abs, detail::Common<A>, T, std::is_signed_v<T>)
GIMBAL_UNARY(sign, sign, detail::Common<A>, T, std::is_signed_v<T>)
GIMBAL_UNARY(floor, floor, detail::Real<A>, T, true)
GIMBAL_UNARY(ceil, ceil, detail::Real<A>, T, true)
GIMBAL_UNARY(sqrt, sqrt, detail::Real<A>, T, true)
GIMBAL_UNARY(round, round, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(trunc, trunc, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(rsqrt, rsqrt, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(exp, exp, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(exp2, exp2, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(log, log, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(log2, log2, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(sin, sin, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(cos, cos, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(tan, tan, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(asin, asin, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(acos, acos, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(atan, atan, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(tanh, tanh, detail::Real<A>, T, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(is_nan, is_nan, detail::Real<A>, bool, GIMBAL_IS_FLOAT)
GIMBAL_UNARY(is_inf, is_inf, detail::Real<A>, bool, GIMBAL_IS_FLOAT)

GIMBAL_BINARY(operator+, add, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(operator-, subtract, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(operator*, multiply, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(operator/, divide, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(operator%, remainder, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator&, bit_and, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator|, bit_or, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator^, bit_xor, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator<<, shift_left, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator>>, shift_right, GIMBAL_COMMON, T, std::integral<T>)
GIMBAL_BINARY(operator<, less, GIMBAL_COMMON, bool, true)
GIMBAL_BINARY(operator<=, less_equal, GIMBAL_COMMON, bool, true)
GIMBAL_BINARY(operator==, equal, GIMBAL_COMMON, bool, true)
GIMBAL_BINARY(operator!=, not_equal, GIMBAL_COMMON, bool, true)
GIMBAL_BINARY(operator&&, logical_and, bool, T, true)
GIMBAL_BINARY(operator||, logical_or, bool, T, true)
GIMBAL_BINARY(min, min, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(max, max, GIMBAL_COMMON, T, true)
GIMBAL_BINARY(pow, pow, GIMBAL_REAL, T, GIMBAL_IS_FLOAT)
GIMBAL_BINARY(atan2, atan2, GIMBAL_REAL, T, GIMBAL_IS_FLOAT)

#undef GIMBAL_UNARY
#undef GIMBAL_BINARY
#undef GIMBAL_COMMON
#undef GIMBAL_REAL
#undef GIMBAL_IS_FLOAT

template <class A, class B>
  requires detail::Operands<A, B>
auto operator>(const A& a, const B& b) {
  return compute::operator<(b, a);
}
template <class A, class B>
  requires detail::Operands<A, B>
auto operator>=(const A& a, const B& b) {
  return compute::operator<=(b, a);
}
/// `a`, kept from `low` to `high`.
template <detail::Formula A, detail::Operand L, detail::Operand H> auto clamp(const A& a, const L& low, const H& high) {
  return compute::min(compute::max(a, low), high);
}

/// `{target, formula}`: one assignment, to be run by `assign`. The formula is converted to the target's element type.
class Statement {
public:
  /// Stands for `to = formula`. Nothing runs until it is recorded.
  template <detail::HasRegion V, detail::Operand A>
  Statement(const V& to, const A& formula)
      : target(to.region()), value(detail::node_as<detail::ElementOf<V>>(formula)) {}
  Statement(detail::Region to, detail::NodePointer node) : target(std::move(to)), value(std::move(node)) {}

  detail::Region target;
  detail::NodePointer value;
};

/// Records the statements, which act as if run in order, as few kernels as the device's limits allow.
void assign(hal::Commands& commands, const std::vector<Statement>& statements);
/// The same, submitted at once. It does not wait.
void assign(const std::vector<Statement>& statements);

namespace detail {
/// Copies elements of any type.
void copy(hal::Commands& commands, const Region& to, const Region& from);
}  // namespace detail

/// Records `to = formula`.
template <detail::HasRegion V, detail::Operand A> void assign(hal::Commands& commands, const V& to, const A& formula) {
  if constexpr (detail::type_of<detail::ElementOf<V>> == detail::Type::other) {
    static_assert(detail::HasRegion<A> && detail::Of<A, detail::ElementOf<V>>, "Vectors and structs are only copied");
    detail::copy(commands, to.region(), formula.region());
  } else {
    assign(commands, std::vector<Statement>{Statement(to, formula)});
  }
}

}  // namespace gimbal::compute
