#include "walker.hpp"

#include <algorithm>

namespace walker {
namespace {

using Kind = Expression::Kind;

/// A scalar meets each component of a vector.
Words operate_on_each(std::string_view name, Scalar scalar, const Words& a, const Words& b) {
  Words result(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = operate(name, scalar, a[i % a.size()], b[i % b.size()]);
  return result;
}

Word from_number(Scalar scalar, double number) {
  if (scalar == Scalar::boolean) return number != 0 ? 1 : 0;
  return scalar == Scalar::float32 ? word_of(static_cast<float>(number))
                                   : static_cast<Word>(static_cast<std::int64_t>(number));
}

Words converted(Words words, Scalar from, Scalar to) {
  for (Word& word : words) {
    const double whole = from == Scalar::int32 ? static_cast<std::int32_t>(word) : static_cast<double>(word);
    word = from_number(to, from == Scalar::float32 ? real(word) : whole);
  }
  return words;
}

Words prefixed(char symbol, Scalar scalar, Words words) {
  for (Word& word : words) {
    if (symbol == '-') word = scalar == Scalar::float32 ? word_of(-real(word)) : 0 - word;
    if (symbol == '!') word ^= 1;
    if (symbol == '~') word = ~word;
  }
  return words;
}

}  // namespace

Word* Walker::place(const Expression& expression, Words& temporary) {
  if (const Variable* variable = expression.variable)
    return places_.at(variable) + (variable->storage == Storage::per_lane ? lane_ * words_in(variable->type) : 0);

  if (expression.kind == Kind::subscript) {
    const Word index = value(expression.operands[1])[0];
    return place(expression.operands[0], temporary) + index * words_in(expression.type);
  }

  if (expression.kind == Kind::member) {
    const Struct* structure = expression.operands[0].type.structure;
    return place(expression.operands[0], temporary) +
           (structure ? std::ranges::find(structure->members, expression.text, &Member::name)->offset / sizeof(Word)
                      : std::string_view("xyzw").find(expression.text));
  }

  temporary = value(expression);
  return temporary.data();
}

/// An assignment, a step or an atomic. There is one thread, so the last needs no care.
Words Walker::change(const Expression& expression) {
  const Scalar scalar = expression.type.scalar;
  const std::string_view text = expression.text;
  const auto& operands = expression.operands;
  Words given = operands.size() > 1 ? value(operands.back()) : Words{from_number(scalar, 1)};
  const Words wanted = operands.size() > 2 ? value(operands[1]) : Words{};

  Words temporary;
  Word* const words = place(operands[0], temporary);
  const Words old(words, words + words_in(expression.type));
  if (text == "atomic_compare_exchange") {
    given = old == wanted ? given : old;
  } else if (text != "=" && text != "atomic_exchange") {
    const bool atomic = expression.kind == Kind::atomic;
    given =
        operate_on_each(atomic ? text.substr(text.find('_') + 1) : text.substr(0, text.size() - 1), scalar, old, given);
  }

  std::ranges::copy(given, words);
  return expression.kind == Kind::postfix || expression.kind == Kind::atomic ? old : given;
}

Words Walker::collective(const Expression& expression) {
  const std::string_view name = std::string_view(expression.text).substr(expression.text.find('_') + 1);
  const bool extreme = name == "min" || name == "max";
  Word total = 0;
  for (lane_ = 0; lane_ < kernel_.lanes; ++lane_) {
    Words temporary;
    Word& own = *place(expression.operands[0], temporary);
    const Word part = name == "rank" ? std::min(own, 1U) : own;
    if (name == "scan" || name == "rank") own = total;
    total = lane_ == 0 ? part : operate(extreme ? name : "+", expression.type.scalar, total, part);
  }
  return {total};
}

Words Walker::call(const Expression& expression) {
  const auto& parameters = expression.function->parameters;
  std::vector<Words> copies(parameters.size());
  std::vector<Word*> references(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i]->storage == Storage::reference)
      references[i] = place(expression.operands[i], copies[i]);
    else
      references[i] = (copies[i] = value(expression.operands[i])).data();
  }

  // Only now, since an argument may itself call this function.
  for (std::size_t i = 0; i < parameters.size(); ++i) bind(parameters[i], references[i]);
  run(expression.function->body);
  return result_;
}

Words Walker::value(const Expression& expression) {
  const auto& [kind, type, where, text, operands, variable, function, number] = expression;
  Words words;
  switch (kind) {
    case Kind::literal:
      return {type.is_real() ? from_number(type.scalar, number.real) : static_cast<Word>(number.integer)};
    case Kind::index:
      return {text == "lane" ? lane_ : text.ends_with("_count") ? count_ : index_};
    case Kind::variable:
    case Kind::subscript:
    case Kind::member: {
      const Word* const first = place(expression, words);
      return {first, first + words_in(type)};
    }
    case Kind::prefix:
      return text.size() == 1 ? prefixed(text[0], type.scalar, value(operands[0])) : change(expression);
    case Kind::postfix:
    case Kind::assign:
    case Kind::atomic:
      return change(expression);
    case Kind::binary:
      words = value(operands[0]);
      if (text == "&&" || text == "||") return (words[0] != 0) == (text == "||") ? words : value(operands[1]);
      return operate_on_each(text, operands[0].type.scalar, words, value(operands[1]));
    case Kind::select:
      return value(operands[holds(operands[0]) ? 1 : 2]);
    case Kind::sequence:
      for (const Expression& operand : operands) words = value(operand);
      return words;
    case Kind::convert:
      return converted(value(operands[0]), operands[0].type.scalar, type.scalar);
    case Kind::construct:
    case Kind::list:
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (type.structure && !type.is_array()) words.resize(type.structure->members[i].offset / sizeof(Word));
        std::ranges::copy(value(operands[i]), std::back_inserter(words));
      }
      words.resize(words_in(type), Word{words[0]});
      return words;
    case Kind::built_in: {
      std::vector<Words> arguments;
      arguments.reserve(operands.size());
      for (const Expression& operand : operands) arguments.push_back(value(operand));
      return built_in(text, operands[0].type, arguments);
    }
    case Kind::collective:
      return collective(expression);
    case Kind::call:
      return call(expression);
  }
  return words;
}

}  // namespace walker
