#include "parser.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace gimbal::kernelc {
namespace {

Base real_base(const Token& token, const std::string& text, std::size_t& digits) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  const std::string_view suffix = end;
  digits = text.size() - suffix.size();
  if (suffix.empty())
    fail(token.at, "{0} would be a double on some devices only; write {0}f, or {0}lf for a double", text);
  if (!is_one_of(suffix, {"f", "lf"})) fail(token.at, "'{}' is not a number", token.text);
  if (std::isinf(suffix == "f" ? std::strtof(text.c_str(), nullptr) : value)) fail(token.at, "{} is too large", text);
  return suffix == "f" ? Base::float32 : Base::float64;
}

Base integer_base(const Token& token, const std::string& text, std::uint64_t& value) {
  char* end = nullptr;
  errno = 0;
  value = std::strtoull(text.c_str(), &end, 0);
  const std::string_view suffix = end;
  if (suffix == "f") fail(token.at, "write {}.0f for a float", value);
  if (!is_one_of(suffix, {"", "u", "l", "ul"}) || text.starts_with("0b"))
    fail(token.at, "'{}' is not a number", token.text);
  const Type type{suffix.empty()  ? Base::int32
                  : suffix == "u" ? Base::uint32
                  : suffix == "l" ? Base::int64
                                  : Base::uint64};
  const std::uint64_t spare_bits = 64 - 8 * type.size() + (suffix.starts_with('u') ? 0 : 1);
  if (errno != 0 || value > std::numeric_limits<std::uint64_t>::max() >> spare_bits)
    fail(token.at, "{} is too large for {}; the suffixes u, l and ul give larger types", token.text, type.name());
  return type.base;
}

}  // namespace

Value Parser::literal() {
  const std::size_t first = code_.position();
  const Token& token = code_.next();
  std::string text(token.text);
  std::ranges::transform(text, text.begin(),
                         [](char letter) { return letter >= 'A' && letter <= 'Z' ? char(letter | 32) : letter; });
  const bool real = !text.starts_with("0x") && text.find_first_of(".e") != std::string::npos;
  std::size_t digits = 0;
  std::uint64_t number = 0;
  Value value = since(first, {real ? real_base(token, text, digits) : integer_base(token, text, number)});
  value.constant = true;
  value.slope = 0;
  note_type(value.type);
  if (value.type.is_index()) {
    value.number = static_cast<std::int64_t>(number);
  } else if (value.type.is(Base::float64)) {
    text.resize(digits);
    code_.replace(first, spelled(fmt::format("K_DOUBLE({0}, {0}lf)", text), text));
  } else if (!real) {
    // A C compiler's long may have 32 bits.
    code_.replace(first, spelled(fmt::format("(k_{}({}))", value.type.name(), text),
                                 fmt::format("{}({})", value.type.cpp_name(), text)));
  }
  return value;
}

}  // namespace gimbal::kernelc
