#pragma once

#include <gimbal/hal/detail/kernel_source.hpp>

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

// A kernel as a typed tree, for a back end that translates it.
//
//   1. In `Device::create_kernel`, call `kit::read_kernel(source)`.
//   2. Write out `needs.structs`, `needs.tables` and `needs.functions`, then an entry point around `body`. For a
//      language with C's statements, an `Emitter` does most of that.
//
// The tree holds only the core of the kernel language, which does not grow. The compiler has already written matrices,
// swizzles and the rest in its terms, put functions that take views in place of their calls, folded constants, made
// every conversion explicit and placed the barriers.
namespace gimbal::kit {

using hal::detail::Access;
using hal::detail::KernelSource;

struct Expression;
struct Function;
struct Struct;

/// What a value, or each of its components, is made of. `none` is the result of a function that has none.
enum class Scalar : std::uint8_t { none, boolean, int32, uint32, float32, int64, uint64, float64, structure };

/// A scalar, a vector or a struct, or an array of one of those.
struct Type {
  Scalar scalar = Scalar::none;
  std::uint32_t width = 1;             ///< 2 to 4 for a vector.
  const Struct* structure = nullptr;   ///< Set if `scalar` says so.
  std::vector<std::uint32_t> extents;  ///< Of an array, outermost first.

  bool operator==(const Type&) const = default;
  /// Whether it has extents.
  bool is_array() const { return !extents.empty(); }
  /// Whether it is one vector, and not an array of them.
  bool is_vector() const { return !is_array() && width > 1; }
  /// Whether it is exactly that scalar.
  bool is(Scalar wanted) const { return !is_array() && width == 1 && scalar == wanted; }
  /// Whether its components are floats or doubles.
  bool is_real() const { return scalar == Scalar::float32 || scalar == Scalar::float64; }
  /// In bytes, by the std430 rules. Only types with no bool and no three-component vector stand in memory.
  std::uint64_t size() const;
  /// In bytes, by the same rules.
  std::uint32_t alignment() const;
  /// As the kernel language spells it, without the extents.
  std::string name() const;
  /// Such as "[16][68]".
  std::string extents_text() const;
};

/// A member of a struct.
struct Member {
  std::string name;
  Type type;
  std::uint32_t offset = 0;  ///< In bytes.
};

/// A struct. Here and below, a name that starts with a digit is the compiler's own. Give every name a prefix.
struct Struct {
  std::string name;
  std::vector<Member> members;
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
};

/// Where in a kernel's source something stands. Lines and columns count from 1.
struct Place {
  std::string_view file;
  std::uint32_t line = 1;
  std::uint32_t column = 1;
};

/// Where a variable lives.
enum class Storage : std::uint8_t {
  local,      ///< Or a function's parameter that is a copy.
  reference,  ///< A function's `inout` parameter. Its argument is part of a local, reference or per_lane variable.
  argument,   ///< A kernel's plain parameter, which is never written.
  view,       ///< Its type is that of an element. It appears only as the first operand of a subscript.
  shared,     ///< One for each group.
  per_lane,   ///< Where each lane is a thread, this is the same as a local.
  table,      ///< A constant array or struct at file level.
};

/// A named value. Two variables may share a name, and then C's rules of scope tell them apart.
struct Variable {
  std::string name;
  Type type;
  Storage storage = Storage::local;
  Access access = Access::plain;  ///< Of a view.
  bool read_only = false;
  std::vector<Expression> value;  ///< Of a table: one list, which holds only literals, lists and vectors of literals.
};

/// A literal's value: `real` for a float or a double, and `integer` for the rest.
struct Number {
  std::int64_t integer = 0;
  double real = 0;
};

/// A value, or a place that can be assigned to.
struct Expression {
  /// What it is, and which fields then count.
  enum class Kind : std::uint8_t {
    literal,     ///< `number`.
    variable,    ///< `variable`.
    index,       ///< `text` is item, item_count, group, group_count or lane.
    subscript,   ///< An array or a view, then an int or a uint.
    member,      ///< `text` names a member of a struct, or is x, y, z or w.
    prefix,      ///< `text` is - + ! ~ ++ or --.
    postfix,     ///< `text` is ++ or --.
    binary,      ///< `text` is one of C's operators. In + - * /, one operand may be a vector and the other a scalar.
    assign,      ///< `text` is = or such as +=.
    select,      ///< A bool, then two values of which only one is evaluated.
    sequence,    ///< C's comma operator.
    convert,     ///< A scalar or a vector to `type`, which has the same width.
    construct,   ///< A vector, from one scalar for all components, from one for each, or from three and a scalar.
    list,        ///< Each element of an array, or member of a struct. It stands only as an initial value.
    built_in,    ///< `text` names a core function of the manual. Its operands have one type.
    atomic,      ///< `text` is such as atomic_add. The first operand is part of a view or of shared memory.
    collective,  ///< `text` is such as group_sum. The operand is part of a per_lane variable.
    call,        ///< `function`.
  };

  Kind kind = Kind::literal;
  Type type;
  Place place;  ///< Only the compiler has it; a statement's is always there.
  std::string text;
  std::vector<Expression> operands;
  const Variable* variable = nullptr;
  const Function* function = nullptr;
  Number number;
};

/// What the lanes of a group wait for: nothing, or each other's accesses to shared memory, or to views as well.
enum class Barrier : std::uint8_t { none, shared, views };

/// A statement. Those that stand in `body` as a branch or as the body of a loop are blocks.
struct Statement {
  /// What it is, and which fields then count.
  enum class Kind : std::uint8_t {
    block,     ///< `body`, in a scope.
    declare,   ///< `variable`, with one of `values` or none. A shared one is also in `Kernel::shared`.
    evaluate,  ///< One of `values`.
    if_,       ///< Runs `body[i]` for the first of `values` that is true. One more in `body` is the `else`.
    switch_,   ///< On one of `values`. `body` has labels among its statements, and falls through as in C.
    label,     ///< A literal in `values`, or none for `default`.
    for_,      ///< `body` has a block of at most one statement, then the body. `values` has the test, and maybe a step.
    do_,       ///< `body[0]`, while `values[0]`.
    break_,    ///< Neither this nor the next two leave a `lanes` block.
    continue_,  ///< Goes on with the step, if there is one.
    return_,    ///< With one of `values` or none.
    lanes,      ///< `body`, for each lane, between `before` and `after`. All lanes reach it together.
    print,      ///< `text`, with one of `values` for each {}. They have no effects, so a back end may leave it out.
  };

  Kind kind = Kind::block;
  Place place;
  std::vector<Expression> values;
  std::vector<Statement> body;
  const Variable* variable = nullptr;
  std::string text;
  bool unroll = false;  ///< The loop asks to be unrolled.
  Barrier before = Barrier::none;
  Barrier after = Barrier::none;
};

/// A helper function. It sees no view and no shared memory, and does not recurse.
struct Function {
  std::string name;
  Type result;
  std::vector<const Variable*> parameters;
  Statement body;
};

/// What some code uses, directly or not. Each list has a definition after those that it needs.
struct Needs {
  std::vector<const Struct*> structs;
  std::vector<const Variable*> tables;
  std::vector<const Function*> functions;
  std::set<std::pair<std::string, Scalar>> collectives;
  Barrier barrier = Barrier::none;  ///< The strongest.
  bool doubles = false;
  bool int64 = false;
};

/// A whole kernel. With no lanes, the back end must run `body` only where `item` is below `item_count`.
struct Kernel {
  std::string name;
  std::uint32_t lanes = 0;  ///< In a group, or 0 for one lane an item.
  bool fast_math = false;
  std::vector<const Variable*> parameters;  ///< In the order of `KernelSource::parameters`, which has their layout.
  std::vector<const Variable*> shared;
  Statement body;
  Needs needs;
  std::shared_ptr<void> storage;  ///< Owns what the pointers lead to.
};

/// The tree of a kernel. Throws ErrorCode::unsupported for a native one.
Kernel read_kernel(const KernelSource& source);

/// Calls `visit` on a statement and on each within it, outer ones first.
void for_each_statement(const Statement& root, const std::function<void(const Statement&)>& visit);
/// Calls `visit` on each expression within a statement, outer ones first. It does not follow calls.
void for_each_expression(const Statement& root, const std::function<void(const Expression&)>& visit);
/// The variable that a chain of members and subscripts starts from, or null if it starts from a value.
const Variable* root_of(const Expression& place);

}  // namespace gimbal::kit
