#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

// Random well-typed kernels. Each piece is drawn as text together with a C++ function that does the same, and that
// shares no code with the compiler. Ints and floats hold only small whole numbers, so that no device may round.
namespace gimbal::random_kernels {

inline constexpr std::size_t kernel_count = 8;
inline constexpr std::size_t input_count = 64;  ///< Of the view `x`.
inline constexpr std::int64_t largest = 99;     ///< The size of any int or float.

enum class Scalar : std::uint8_t { boolean, uint32, int32, float32 };

struct Type {
  Scalar scalar = Scalar::uint32;
  std::size_t width = 1;

  bool operator==(const Type&) const = default;
  std::string name() const;
};

inline constexpr Type word{Scalar::uint32};

using Value = std::array<std::int64_t, 4>;

/// One call of a function, by one item.
struct Frame {
  std::span<const std::uint32_t> x;
  std::vector<Value> variables = std::vector<Value>(256);
  Value result{};
};

struct Expression {
  std::string text;
  std::function<Value(Frame&)> value;
};

enum class Flow : std::uint8_t { next, broke, continued, returned };

struct Statement {
  std::string text;
  std::function<Flow(Frame&)> run;
};

/// `RESULT fN(In<uint> x, inout uint v0, PARAMETER v1)`.
struct Function {
  Type result;
  Type parameter;
  Statement body;
};

/// Draws functions, each of which may call earlier ones.
class Generator {
public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  /// Adds some helpers and then a function from uint to uint, which it returns the number of.
  std::size_t draw_root();
  std::string text() const;
  std::uint32_t run(std::size_t root, std::span<const std::uint32_t> x, std::uint32_t item) const;

private:
  struct Variable {
    std::size_t number;
    Type type;
    bool writable = true;
    std::string name() const { return fmt::format("v{}", number); }
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }
  Type any_number();

  Expression expression(Type type, int depth);
  Expression leaf(Type type);
  Expression literal(Type type);
  Expression condition(int depth);
  Expression arithmetic(Type type, int depth);
  Expression bits(int depth);
  Expression rearranged(Type type, int depth);
  Expression converted(Type type, int depth);
  Expression geometry(Type type, int depth);
  Expression call(std::size_t function, const Variable& counter, int depth);

  void draw_function(Type result, Type parameter, std::size_t statements);
  Statement block(std::size_t statements, int depth);
  Statement statement(int depth);
  Statement declaration();
  Statement assignment();
  Statement checksum(const Expression& of, Type type);
  Statement calling();
  Statement branch(int depth);
  Statement loop(int depth);
  Statement leaving();

  std::mt19937 random_;
  std::vector<Function> functions_;
  std::size_t first_callable_ = 0;
  std::vector<Variable> visible_;
  std::size_t variables_ = 0;
  Type result_;
  bool in_loop_ = false;
};

}  // namespace gimbal::random_kernels
