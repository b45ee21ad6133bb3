#pragma once

#include <gimbal/backend_kit/tree.hpp>

namespace gimbal::kit {

/// Writes a tree in a language that has C's statements and operators. Derive from it, override what the language spells
/// in its own way, and put `definitions` and `text_of` in a program. Unless a comment says otherwise, the default is
/// C++.
class Emitter {
public:
  Emitter() = default;
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  /// The structs, tables and functions.
  std::string definitions(const Needs& needs);
  /// A statement, on whole lines that are numbered as in its source.
  std::string text_of(const Statement& statement);

protected:
  /// What is done to a place.
  enum class Use : std::uint8_t { read, write, update, atomic };

  // Names. The defaults start with u_ for structs, members and most variables, s_ for shared variables, c_ for tables
  // and f_ for functions, so that none meets a word of the language.

  /// Without the extents.
  virtual std::string type_name(const Type& type);
  /// With a prefix, so that it meets no word of the target language.
  virtual std::string name_of(const Variable& variable);
  virtual std::string name_of(const Function& function);
  virtual std::string name_of(const Member& member);

  // Expressions. Each result must bind as tightly as a call does.

  /// A number or a bool.
  virtual std::string literal(const Type& type, Number number);
  /// By default k_item and so on, which the entry point must define.
  virtual std::string index(const Expression& word);
  /// A use of a variable.
  virtual std::string variable(const Variable& variable);
  /// An element of an array or a view.
  virtual std::string subscript(const Expression& element);
  /// Wraps the text of a place each time that it is used. By default it does nothing.
  virtual std::string access(const Expression& place, Use use, std::string text);
  /// The right operand of a division or a remainder, whose text binds tightly enough.
  virtual std::string divisor(const Expression& operand, std::string text);
  /// A scalar or a vector as another type.
  virtual std::string convert(const Expression& conversion);
  /// A vector from its parts.
  virtual std::string construct(const Expression& vector);
  /// The initial value of an array or a struct.
  virtual std::string list(const Expression& values);
  /// By default, under its name in the kernel language.
  virtual std::string built_in(const Expression& call);
  /// An atomic operation, whose value is the old one.
  virtual std::string atomic(const Expression& call) = 0;
  /// A collective. All lanes reach it together.
  virtual std::string collective(const Expression& call) = 0;
  /// The argument of an `inout` parameter.
  virtual std::string reference(std::string place);

  // Statements and definitions, which are added with `write`.

  /// A type, a name and extents. It also serves for a function's parameters.
  virtual std::string declarator(const Variable& variable);
  /// By default a shared variable is left out, for the entry point to declare.
  virtual void write_declaration(const Statement& declaration);
  /// By default the block between its barriers, for a device where each lane is a thread.
  virtual void write_lanes(const Statement& block);
  /// Statements that make the lanes wait for each other.
  virtual std::string barrier(Barrier kind) = 0;
  /// Goes before a loop that asks for it. By default `#pragma unroll`.
  virtual void write_unroll(const Statement& loop);
  /// From a function or from the kernel.
  virtual void write_return(const Statement& jump);
  /// By default, nothing.
  virtual void write_print(const Statement& print);
  /// Its definition.
  virtual void write_struct(const Struct& structure);
  /// A constant at file level, with its value.
  virtual void write_table(const Variable& table);
  /// What stands before a function's result type.
  virtual std::string function_prefix();
  /// What follows a function's parameters.
  virtual void write_function_body(const Function& function);
  /// By default `#line 7 "file"`.
  virtual std::string line_directive(const Place& place);

  // What overrides build on.

  /// An expression that may stand as an argument.
  std::string value(const Expression& expression);
  /// An expression that may stand before a subscript or a dot, without calling `access` for it.
  std::string bare(const Expression& expression);
  /// `access` of a place.
  std::string used(const Expression& place, Use use);
  /// The operands from `first` on, with commas between.
  std::string operands(const Expression& expression, std::size_t first = 0);
  /// Adds to the output.
  void write(std::string_view text);
  void write(const Statement& statement);
  /// The statements of `body`, in braces.
  void write_block(const Statement& block);
  /// Puts a preprocessor directive on a line of its own, before the code at `place`.
  void write_directive(std::string_view text, const Place& place);

private:
  std::string within(const Expression& expression, int least_precedence);
  std::string unwrapped(const Expression& expression);
  std::string binary(const Expression& expression);
  std::string call(const Expression& expression);
  void write_if(const Statement& branches);
  void write_for(const Statement& loop);
  void write_function(const Function& function);
  void move_to(const Place& place);

  std::string text_;
  Place place_;
};

/// `text` as a C string literal.
std::string string_literal(std::string_view text);

}  // namespace gimbal::kit
