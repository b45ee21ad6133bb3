// The operators and functions in the core of the kernel language. Everything else reaches a back end in terms of these.
#include "walker.hpp"

#include <algorithm>
#include <cmath>

namespace walker {
namespace {

template <class T> Word operate_as(std::string_view name, Word left, Word right) {
  const auto a = std::bit_cast<T>(left);
  const auto b = std::bit_cast<T>(right);
  if (name == "min") return b < a ? right : left;
  if (name == "max") return b > a ? right : left;
  if (name == "/") return std::bit_cast<Word>(a / b);
  if constexpr (std::is_integral_v<T>)
    if (name == ">>") return static_cast<Word>(a >> right);

  const bool ordered = (name[0] == '<' && a < b) || (name[0] == '>' && a > b);
  return (name == "!=" ? a != b : ordered || (name.back() == '=' && a == b)) ? 1 : 0;
}

Word real_function(std::string_view name, float a, float b, float c) {
  using Function = double (*)(double);
  static const std::map<std::string_view, Function> of_one{
      {"abs", ::fabs},    {"floor", ::floor}, {"ceil", ::ceil}, {"sqrt", ::sqrt}, {"round", ::nearbyint},
      {"trunc", ::trunc}, {"exp", ::exp},     {"exp2", ::exp2}, {"log", ::log},   {"log2", ::log2},
      {"sin", ::sin},     {"cos", ::cos},     {"tan", ::tan},   {"asin", ::asin}, {"acos", ::acos},
      {"atan", ::atan},   {"tanh", ::tanh}};
  if (name == "is_nan") return std::isnan(a) ? 1 : 0;
  if (name == "is_inf") return std::isinf(a) ? 1 : 0;
  if (name == "sign") return word_of(a > 0 ? 1.0F : a < 0 ? -1.0F : 0.0F);
  if (name == "rsqrt") return word_of(1 / std::sqrt(a));
  if (name == "pow") return word_of(std::pow(a, b));
  if (name == "atan2") return word_of(std::atan2(a, b));
  if (name == "mix") return word_of(a * (1 - c) + b * c);
  if (name == "fma") return word_of(a * b + c);
  return word_of(static_cast<float>(of_one.at(name)(a)));
}

Word of_one_component(std::string_view name, Scalar scalar, Word a, Word b, Word c) {
  if (name == "min" || name == "max") return operate(name, scalar, a, b);
  if (name == "clamp") return operate("min", scalar, operate("max", scalar, a, b), c);
  if (name == "float_bits" || name == "bits_float") return a;
  if (scalar == Scalar::float32) return real_function(name, real(a), real(b), real(c));
  if (name == "popcount") return static_cast<Word>(std::popcount(a));
  if (name == "leading_zeros") return static_cast<Word>(std::countl_zero(a));
  if (name == "mul_hi") return static_cast<Word>(std::uint64_t{a} * b >> 32);
  return scalar == Scalar::int32 ? operate("max", scalar, a, 0 - a) : a;  // abs
}

float dot(const Words& a, const Words& b) {
  float sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += real(a[i]) * real(b[i]);
  return sum;
}

}  // namespace

Word operate(std::string_view name, Scalar scalar, Word a, Word b) {
  const bool floats = scalar == Scalar::float32;
  if (name == "+" || name == "add") return floats ? word_of(real(a) + real(b)) : a + b;
  if (name == "-") return floats ? word_of(real(a) - real(b)) : a - b;
  if (name == "*") return floats ? word_of(real(a) * real(b)) : a * b;
  if (name == "&" || name == "and") return a & b;
  if (name == "|" || name == "or") return a | b;
  if (name == "^" || name == "xor") return a ^ b;
  if (name == "<<") return a << b;
  if (name == "%") return a % b;

  if (floats) return operate_as<float>(name, a, b);
  return scalar == Scalar::int32 ? operate_as<std::int32_t>(name, a, b) : operate_as<Word>(name, a, b);
}

Words built_in(std::string_view name, const Type& type, const std::vector<Words>& arguments) {
  const Words& a = arguments[0];
  const Words& b = arguments[std::min<std::size_t>(1, arguments.size() - 1)];
  if (name == "dot") return {word_of(dot(a, b))};
  if (name == "length") return {word_of(std::sqrt(dot(a, a)))};
  if (name == "xyz") return {a[0], a[1], a[2]};

  Words result(a.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    const std::size_t j = (i + 1) % 3;
    const std::size_t k = (i + 2) % 3;
    if (name == "cross")
      result[i] = word_of(real(a[j]) * real(b[k]) - real(a[k]) * real(b[j]));
    else if (name == "normalize")
      result[i] = word_of(real(a[i]) / std::sqrt(dot(a, a)));
    else
      result[i] = of_one_component(name, type.scalar, a[i], b[i], arguments.back()[i]);
  }
  return result;
}

}  // namespace walker
