#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <bit>
#include <map>
#include <span>

// Runs a kernel by walking its typed tree. A back end for a new language walks the same tree, and writes text instead.
namespace walker {

using namespace gimbal::kit;

/// This back end has no 64-bit types, so every value is some 32-bit words, laid out as `Type` and `Member` say.
using Word = std::uint32_t;
using Words = std::vector<Word>;

inline float real(Word word) { return std::bit_cast<float>(word); }
inline Word word_of(float value) { return std::bit_cast<Word>(value); }
inline std::size_t words_in(const Type& type) { return type.size() / sizeof(Word); }

/// One of C's binary operators, or min or max, on one component.
Word operate(std::string_view name, Scalar scalar, Word a, Word b);
/// A core function of the kernel language. `type` is that of its arguments.
Words built_in(std::string_view name, const Type& type, const std::vector<Words>& arguments);

/// One dispatch.
class Walker {
public:
  Walker(const Kernel& kernel, Word count) : kernel_(kernel), count_(count) {}

  /// Where a parameter's words are.
  void bind(const Variable* parameter, Word* words) { places_[parameter] = words; }
  /// Runs one item or group.
  void run(Word index);

private:
  enum class Flow : std::uint8_t { next, broke, continued, returned };

  Flow run(const Statement& statement);
  Flow run(std::span<const Statement> statements);
  Flow run_switch(const Statement& statement);
  Flow run_loop(const Statement& loop);
  void declare(const Variable& variable, const Words& value);

  Words value(const Expression& expression);
  bool holds(const Expression& condition) { return value(condition)[0] != 0; }
  Word* place(const Expression& expression, Words& temporary);
  Words change(const Expression& expression);
  Words collective(const Expression& expression);
  Words call(const Expression& expression);

  const Kernel& kernel_;
  Word count_;
  Word index_ = 0;
  Word lane_ = 0;
  std::map<const Variable*, Word*> places_;
  std::map<const Variable*, Words> storage_;  ///< One for each variable is enough, since nothing recurses.
  Words result_;
};

}  // namespace walker
