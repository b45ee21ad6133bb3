#pragma once

#include "program.hpp"

#include <initializer_list>

namespace gimbal::kernelc {

inline constexpr std::uint32_t max_lanes = 1024;
inline constexpr std::uint64_t max_variable_bytes = 256U << 10;
/// On the CPU, a group's variables lie on one thread's stack.
inline constexpr std::uint64_t max_group_bytes = 1U << 20;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
bool is_built_in_function(std::string_view name);
/// Refuses a name that some language reserves.
void check_name(const Token& name);

/// An expression that has been parsed.
struct Value {
  Type type;
  std::size_t first = 0;  ///< Its tokens.
  std::size_t last = 0;
  Symbol* place = nullptr;  ///< The variable that it is a part of, until it is known to be read or written.
  bool component = false;   ///< Of a vector.
  bool constant = false;
  std::optional<std::int64_t> number;
  std::optional<std::int64_t> slope;  ///< How much it seems to grow from one lane or item to the next. Only a hint.
};

/// Checks the types and rules of one definition in a single pass, and respells its tokens for each output.
class Parser {
public:
  Parser(Program& program, Tokens tokens) : program_(program), code_(std::move(tokens)), scopes_(1) {}

  // definitions.cpp
  void structure();
  void constant();
  void function();
  /// A variant passes the name that it takes.
  void kernel(const Token* variant);

private:
  enum class Use : std::uint8_t { read, write, update, atomic };

  /// Counts one level of recursion for as long as it lives.
  class Deeper {
  public:
    explicit Deeper(Parser& parser);
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;
    ~Deeper() { --depth_; }

  private:
    std::size_t& depth_;
  };

  /// What the `lanes` block that is being parsed has done so far.
  struct Block {
    bool reads_writable = false;
    bool writes = false;
    bool uses_writable_view = false;
    bool independent = true;
  };

  struct ParsedBlock {
    std::size_t token;
    std::size_t conditions;
    bool writes;
    bool guarded;  ///< By a barrier before it.
  };

  // definitions.cpp
  Definition& begin_helper();
  Symbol& declare_global(const Token& name, Symbol::Kind kind, Type type);
  Symbol function_parameter();
  void kernel_parameter();
  void kernel_body();

  // declarations.cpp
  Symbol* find(std::string_view name);
  Symbol& declare(const Token& name, Symbol::Kind kind, Type type);
  void use_helper(const Symbol& symbol);
  void note_type(const Type& type);
  bool starts_type(std::size_t ahead = 0);
  Type type();
  Type value_type();
  const Token& new_name();
  void extents(Type& type);
  std::int64_t known_integer(std::string_view what);
  void local_declaration();
  void group_declaration();
  Value initialiser(const Type& type);

  // statements.cpp. Those with a result tell whether every path ends in `return`.
  bool statement();
  bool branch();
  bool compound();
  bool if_statement();
  bool switch_statement();
  void case_label();
  bool loop();
  Value for_header();
  Value condition();
  void unrolled_loop();
  bool jump();
  void lanes_block();
  void guard(ParsedBlock& block);
  void forbid_vectorising();

  // expressions.cpp
  Value expression();
  Value assignment();
  Value conditional();
  Value binary(int least_precedence);
  Value operate(const Token& symbol, std::string_view operation, const Value& left, const Value& right);
  Value unary();
  Value postfix();
  Value primary();
  Value variable();
  Value index_word();
  void subscript(Value& value);
  void show_stride(const Value& index);
  void member(Value& value);
  Value increment(const Token& symbol, const Value& target, std::size_t first);
  /// Reads a value, if it is a place.
  Value load(Value value);
  void access(const Value& place, Use use);
  void check_writable(const Value& place);
  void require(const Value& value, const Type& type, std::string_view what);
  std::string site(const Value& place);
  Location at(const Value& value) const { return code_[value.first].at; }
  Value since(std::size_t first, Type type) const { return {std::move(type), first, code_.last()}; }

  // literals.cpp
  Value literal();

  // calls.cpp
  Value call();
  std::vector<Value> arguments();
  std::vector<Value> loaded_arguments(const Token& name, std::size_t count);
  Value construct();
  Value convert_vector(const Type& type);
  Value built_in();
  Value atomic();
  Value collective();
  Value call_function(const Symbol& function);
  void pass_by_reference(const Value& argument, const Token& function);

  Program& program_;
  Rewriter code_;
  Definition* definition_ = nullptr;
  Kernel* kernel_ = nullptr;
  Type result_;
  std::deque<std::map<std::string_view, Symbol>> scopes_;
  std::size_t depth_ = 0;
  std::size_t memories_ = 0;
  std::uint64_t group_bytes_ = 0;

  std::size_t conditions_ = 0;  ///< Enclosing constructs that may skip the code here.
  std::size_t loops_ = 0;       ///< Enclosing loops that `break` and `continue` may reach.
  std::vector<Type> switches_;
  bool has_default_ = false;
  std::size_t side_effects_ = 0;
  std::optional<std::int64_t> compared_with_;  ///< The known right side of the last comparison.
  std::int64_t unrolled_copies_ = 1;           ///< The most copies of any statement in the loop being parsed.

  std::optional<Block> block_;
  std::vector<ParsedBlock> blocks_;
  bool unfenced_read_ = false;  ///< Code outside the blocks may have read writable memory since the last barrier.
  bool read_view_outside_ = false;
  std::size_t outside_reads_ = 0;
  std::size_t statement_start_ = 0;
  std::size_t collective_token_ = 0;  ///< The one token at which a collective may stand now.
  std::size_t per_lane_token_ = 0;    ///< Likewise for a `per_lane` variable outside a block.
};

}  // namespace gimbal::kernelc
