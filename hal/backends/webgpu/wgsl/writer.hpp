#pragma once

#include "analysis.hpp"
#include "wgsl.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

namespace gimbal::wgsl {

using kit::Scalar;
using kit::Type;

/// The text of preludes/NAME.wgsl.
std::string_view prelude(std::string_view name);

/// Writes one kernel. It is no `kit::Emitter`, since WGSL has neither C's expressions nor its statements: an
/// assignment,
/// `++`, `?:` and the comma become statements of their own, and `switch` does not fall through.
class Writer {
public:
  Writer(const kit::Kernel& kernel, std::span<const hal::detail::Parameter> parameters, std::uint32_t lanes,
         const Variant& variant);
  std::string program();

private:
  /// Where a value is kept.
  struct Location {
    std::string text;                 ///< What names it or, in memory that is reached by words, the index of its first.
    const Variable* words = nullptr;  ///< That memory.
  };
  /// Gives the text of the word that is a number of bytes into a value.
  using WordAt = std::function<std::string(std::uint64_t)>;

  // program.cpp
  static std::string type_name(const Type& type);
  const std::string& name_of(const Variable& variable);
  void write_definitions();
  void write_memory();
  void write_collectives();
  void write_entry();

  // expressions.cpp. An expression's effects are written out as statements, and the text that is left has none.
  std::string value(const Expression& expression);
  std::vector<std::string> values(std::span<const Expression> expressions);
  /// The operands, such that WGSL leaves the operation to run time.
  std::vector<std::string> operands_at_run_time(const Expression& operation);
  /// Evaluates the text now, and returns a name for the result.
  std::string pin(const std::string& text);
  static std::string literal(const Type& type, kit::Number number);
  std::string operation(std::string_view symbol, const std::string& left, const Expression& right, std::string text);
  std::string binary(const Expression& expression);
  std::string prefix(const Expression& expression);
  std::string select(const Expression& expression);
  std::string change(const Expression& expression, bool wants_value);
  std::string built_in(const Expression& call);
  std::string call(const Expression& call);

  // memory.cpp
  /// With `twice`, the location may be used more than once, and after other effects.
  Location locate(const Expression& place, bool twice);
  std::string load(const Location& location, const Type& type);
  void store(const Location& location, const Type& type, const std::string& text);
  static std::string from_words(const Type& type, const WordAt& word, std::uint64_t offset = 0);
  std::string word_of(const Location& location, std::uint64_t offset = 0);
  std::string atomic(const Expression& call);
  std::string collective(const Expression& call);

  // statements.cpp
  void write(const Statement& statement);
  void write_block(const Statement& block);
  void write_effect(const Expression& expression);
  void write_if(const Statement& branches, std::size_t first);
  void write_for(const Statement& loop);
  void write_switch(const Statement& cases);
  void write_barrier(kit::Barrier kind);
  /// A value that a branch depends on.
  std::string condition(const Expression& expression);

  template <class... Arguments> void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(fmt::format(format, std::forward<Arguments>(arguments)...)).append("\n");
  }
  /// Returns the statements that `action` writes, and leaves them out of the program.
  template <class Action> std::string captured(Action action) {
    std::string outer = std::exchange(text_, {});
    action();
    return std::exchange(text_, std::move(outer));
  }

  const kit::Kernel& kernel_;
  std::span<const hal::detail::Parameter> parameters_;
  std::uint32_t lanes_;
  Variant variant_;
  std::vector<const Variable*> views_;
  /// WGSL's atomics have types of their own, so memory with any is an array of atomic words, which are int or uint.
  std::map<const Variable*, Scalar> atomic_words_;
  std::map<const Variable*, const Variable*> read_through_;
  /// What is the same in all lanes, but not in a way that WGSL can prove.
  Variables unproven_;
  bool between_blocks_ = false;
  std::size_t copies_ = 1;  ///< Of the statement being written, by the loops unrolled around it.
  std::size_t temporaries_ = 0;
  std::map<const Variable*, std::string> names_;
  std::string text_;
};

}  // namespace gimbal::wgsl
