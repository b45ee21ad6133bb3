#include "program.hpp"

#include <gimbal/hal/detail/host_math.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

// A program on the processor. Each instruction is a compiled, vectorised loop over a block of elements that stays in
// the first-level cache, so memory is still crossed once, and the user's compiler flags do not matter.
namespace gimbal::compute::detail {
namespace {

namespace math = hal::detail::host;
using hal::detail::HostCall;
using Word = std::uint32_t;  // Also holds a bool, as 0 or 1.

constexpr std::uint32_t block_size = 512;

struct Operation {
  void* result;
  std::array<const void*, 3> inputs;
  std::uint32_t count;

  template <class R, class T, class F> void unary(F function) const {
    auto* to = static_cast<R*>(result);
    const auto* a = static_cast<const T*>(inputs[0]);
    const std::size_t size = count;
    GIMBAL_HOST_INDEPENDENT
    for (std::size_t i = 0; i < size; ++i) to[i] = static_cast<R>(function(a[i]));
  }

  template <class R, class T, class F> void binary(F function) const {
    auto* to = static_cast<R*>(result);
    const auto* a = static_cast<const T*>(inputs[0]);
    const auto* b = static_cast<const T*>(inputs[1]);
    const std::size_t size = count;
    GIMBAL_HOST_INDEPENDENT
    for (std::size_t i = 0; i < size; ++i) to[i] = static_cast<R>(function(a[i], b[i]));
  }

  template <class T> void select() const {
    auto* to = static_cast<T*>(result);
    const auto* condition = static_cast<const Word*>(inputs[0]);
    const auto* a = static_cast<const T*>(inputs[1]);
    const auto* b = static_cast<const T*>(inputs[2]);
    const std::size_t size = count;
    GIMBAL_HOST_INDEPENDENT
    for (std::size_t i = 0; i < size; ++i) {
      const T yes = a[i];
      const T no = b[i];
      to[i] = condition[i] != 0 ? yes : no;
    }
  }
};

template <class T> T quotient(T a, T b) {
  if constexpr (std::integral<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == T(-1)) return static_cast<T>(0U - static_cast<Word>(a));
  }
  return a / b;
}

float power(float a, float b) {
  const float if_negative = b == 2 * math::floor(b * 0.5F) ? 1
                            : b == math::floor(b)          ? -1
                                                           : std::numeric_limits<float>::quiet_NaN();
  const float result = math::pow(math::abs(a), b) * (a >= 0 ? 1 : if_negative);
  return b == 0 ? 1 : result;
}

#define UNARY(OP, RESULT, FORMULA) \
  case Op::OP:                     \
    return work.unary<RESULT, T>([](T a) { return FORMULA; })
#define BINARY(OP, RESULT, FORMULA) \
  case Op::OP:                      \
    return work.binary<RESULT, T>([](T a, T b) { return FORMULA; })

void run_float(Op op, const Operation& work) {
  using T = float;
  switch (op) {
    UNARY(round, T, math::round(a));
    UNARY(trunc, T, math::trunc(a));
    UNARY(rsqrt, T, math::rsqrt(a));
    UNARY(exp, T, math::exp(a));
    UNARY(exp2, T, math::exp2(a));
    UNARY(log, T, math::log(a));
    UNARY(log2, T, math::log2(a));
    UNARY(sin, T, math::sin(a));
    UNARY(cos, T, math::cos(a));
    UNARY(tan, T, math::tan(a));
    UNARY(asin, T, math::asin(a));
    UNARY(acos, T, math::acos(a));
    UNARY(atan, T, math::atan(a));
    UNARY(tanh, T, math::tanh(a));
    UNARY(is_nan, Word, math::is_nan(a));
    UNARY(is_inf, Word, math::is_inf(a));
    BINARY(pow, T, power(a, b));
    BINARY(atan2, T, math::atan2(a, b));
    default:
      return;
  }
}

template <std::floating_point T> void run_special(Op op, const Operation& work) {
  switch (op) {
    UNARY(negate, T, -a);
    UNARY(abs, T, math::abs(a));
    UNARY(floor, T, math::floor(a));
    UNARY(ceil, T, math::ceil(a));
    UNARY(sqrt, T, math::sqrt(a));
    BINARY(add, T, a + b);
    BINARY(subtract, T, a - b);
    BINARY(multiply, T, a * b);
    default:
      if constexpr (std::same_as<T, float>) run_float(op, work);
  }
}

/// Unsigned arithmetic wraps, and gives signed integers the same bits.
void run_bits(Op op, const Operation& work) {
  using T = Word;
  switch (op) {
    UNARY(negate, T, 0U - a);
    UNARY(abs, T, a >> 31 != 0 ? 0U - a : a);
    UNARY(logical_not, T, a ^ 1U);
    UNARY(bit_not, T, ~a);
    BINARY(add, T, a + b);
    BINARY(subtract, T, a - b);
    BINARY(multiply, T, a * b);
    BINARY(shift_left, T, a << (b & 31));
    BINARY(bit_xor, T, a ^ b);
    case Op::logical_and:
      BINARY(bit_and, T, a & b);
    case Op::logical_or:
      BINARY(bit_or, T, a | b);
    default:
      return;
  }
}

template <class T> void run_conversion(Type to, const Operation& work) {
  const auto same = [](T a) { return a; };
  switch (to) {
    case Type::boolean:
      return work.unary<Word, T>([](T a) { return a != T(0); });
    case Type::int32:
      return work.unary<std::int32_t, T>(same);
    case Type::uint32:
      return work.unary<Word, T>(same);
    case Type::float32:
      return work.unary<float, T>(same);
    default:
      return work.unary<double, T>(same);
  }
}

/// T is the type of the last input.
template <class T> void run_typed(const Instruction& instruction, const Operation& work) {
  switch (instruction.op) {
    UNARY(sign, T, a > T(0) ? T(1) : a < T(0) ? T(-1) : T(0));
    BINARY(divide, T, quotient(a, b));
    BINARY(min, T, math::min(a, b));
    BINARY(max, T, math::max(a, b));
    BINARY(less, Word, a < b);
    BINARY(less_equal, Word, a <= b);
    BINARY(equal, Word, a == b);
    BINARY(not_equal, Word, a != b);
    case Op::convert:
      return run_conversion<T>(instruction.type, work);
    case Op::where:
      return work.select<T>();
    default:
      if constexpr (std::floating_point<T>) {
        run_special<T>(instruction.op, work);
      } else if (instruction.op == Op::shift_right) {
        work.binary<T, T>([](T a, T b) { return a >> (b & 31); });
      } else {
        run_bits(instruction.op, work);
      }
  }
}

#undef UNARY
#undef BINARY

class Machine {
public:
  explicit Machine(const HostCall& call)
      : call_(call),
        arguments_(call),
        launch_(arguments_.launch),
        compiled_(arguments_.compiled),
        program_(compiled_.program),
        // One cache line more, so that the registers do not share cache sets.
        register_bytes_(block_size * (compiled_.source.uses_doubles ? 8 : 4) + 64) {
    thread_local std::vector<CacheLine> memory;
    thread_local std::vector<const void*> values;
    memory.resize(std::max(memory.size(), compiled_.register_count * register_bytes_ / sizeof(CacheLine)));
    values.resize(std::max(values.size(), program_.instructions.size()));
    memory_ = reinterpret_cast<std::byte*>(memory.data());
    values_ = values.data();
  }

  void run() {
    const std::uint32_t begin = call_.first * program_.elements_per_item();
    const std::uint32_t end = std::min(call_.last * program_.elements_per_item(), launch_.count);
    for (first_ = begin; first_ < end; first_ += block_size) {
      count_ = std::min(block_size, end - first_);
      for (std::uint32_t i = 0; i < program_.instructions.size(); ++i)
        if (first_ == begin || program_.instructions[i].op != Op::scalar) values_[i] = execute(i);
      for (std::uint32_t view = 0; view < program_.views.size(); ++view) {
        if (program_.views[view].stored == no_value) continue;
        size_of(program_.views[view].type) == 8 ? store<std::uint64_t>(view) : store<Word>(view);
      }
    }
  }

private:
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };

  /// Calls `visit(place in the block, row * strides.row + column * strides.column)` for each element of the block.
  template <class Visit> void walk(Strides strides, const Visit& visit) const {
    const std::uint32_t count = count_;
    std::uint32_t row = first_ / launch_.columns;
    std::uint32_t column = first_ % launch_.columns;
    for (std::size_t done = 0; done < count; ++row, column = 0) {
      const std::size_t run = std::min<std::size_t>(count - done, launch_.columns - column);
      const std::size_t start = row * strides.row + column * strides.column;
      if (strides.column == 0) {
        for (std::size_t i = 0; i < run; ++i) visit(done + i, start);
      } else {
        for (std::size_t i = 0; i < run; ++i) visit(done + i, start + i * strides.column);
      }
      done += run;
    }
  }

  template <class T> const void* load(std::uint32_t view, T* to) const {
    const auto* from = static_cast<const T*>(call_.views[view]);
    const ProgramView& description = program_.views[view];
    if (description.addressing == Addressing::dense) {
      // A view that is stored to is copied, since another store may still need its old elements.
      if (description.stored == no_value) return from + first_;
      std::memcpy(to, from + first_, count_ * sizeof(T));
    } else if (description.addressing == Addressing::single) {
      std::fill_n(to, count_, *from);
    } else {
      walk(arguments_.strides(view), [=](std::size_t i, std::size_t at) { to[i] = from[at]; });
    }
    return to;
  }

  template <class T> void store(std::uint32_t view) const {
    auto* to = static_cast<T*>(call_.views[view]);
    const auto* from = static_cast<const T*>(values_[program_.views[view].stored]);
    if (program_.views[view].addressing == Addressing::dense) {
      std::memcpy(to + first_, from, count_ * sizeof(T));
    } else {
      walk(arguments_.strides(view), [=](std::size_t i, std::size_t at) { to[at] = from[i]; });
    }
  }

  template <class T> const void* fetch(const Instruction& instruction, void* result) const {
    if (instruction.op == Op::load) return load(instruction.source, static_cast<T*>(result));
    std::fill_n(static_cast<T*>(result), count_, arguments_.at<T>(compiled_.scalar_offsets[instruction.source]));
    return result;
  }

  const void* index(Word first, Strides strides, void* result) const {
    walk(strides,
         [=](std::size_t i, std::size_t at) { static_cast<Word*>(result)[i] = first + static_cast<Word>(at); });
    return result;
  }

  /// Returns where the values are.
  const void* execute(std::uint32_t id) const {
    const Instruction& instruction = program_.instructions[id];
    void* result = memory_ + compiled_.registers[id] * register_bytes_;
    switch (instruction.op) {
      case Op::load:
      case Op::scalar:
        return size_of(instruction.type) == 8 ? fetch<std::uint64_t>(instruction, result)
                                              : fetch<Word>(instruction, result);
      case Op::element_index:
        return index(launch_.first_element, {launch_.width, 1}, result);
      case Op::row_index:
        return index(launch_.first_row, {1, 0}, result);
      case Op::column_index:
        return index(launch_.first_column, {0, 1}, result);
      default:
        calculate(instruction, result);
        return result;
    }
  }

  void calculate(const Instruction& instruction, void* result) const {
    Operation work{result, {}, count_};
    Type type = Type::boolean;
    for (std::size_t i = 0; i < 3 && instruction.inputs[i] != no_value; ++i) {
      work.inputs[i] = values_[instruction.inputs[i]];
      type = program_.instructions[instruction.inputs[i]].type;
    }

    switch (type) {
      case Type::float32:
        return run_typed<float>(instruction, work);
      case Type::float64:
        return run_typed<double>(instruction, work);
      case Type::int32:
        return run_typed<std::int32_t>(instruction, work);
      default:
        return run_typed<Word>(instruction, work);
    }
  }

  const HostCall& call_;
  HostArguments arguments_;
  Launch launch_;
  const CompiledProgram& compiled_;
  const Program& program_;
  std::size_t register_bytes_;
  std::byte* memory_ = nullptr;
  const void** values_ = nullptr;
  std::uint32_t first_ = 0;
  std::uint32_t count_ = 0;
};

GIMBAL_HOST_ENTRY void run_baseline(const HostCall& call) { Machine(call).run(); }
#if GIMBAL_HOST_HAS_AVX2
GIMBAL_HOST_AVX2_ENTRY void run_avx2(const HostCall& call) { Machine(call).run(); }
#endif

/// The instruction after which each value is no longer needed. Scalars and stored values always are.
std::vector<std::uint32_t> last_uses(const Program& program) {
  std::vector<std::uint32_t> last(program.instructions.size(), no_value);
  for (std::uint32_t i = 0; i < program.instructions.size(); ++i)
    for (const std::uint32_t input : program.instructions[i].inputs)
      if (input != no_value && program.instructions[input].op != Op::scalar) last[input] = i;
  for (const ProgramView& view : program.views)
    if (view.stored != no_value) last[view.stored] = no_value;
  return last;
}

}  // namespace

void prepare_for_host(CompiledProgram& compiled) {
  const std::vector<Instruction>& instructions = compiled.program.instructions;
  std::vector<std::uint32_t> last = last_uses(compiled.program);
  std::vector<std::uint32_t> unused;
  for (std::uint32_t i = 0; i < instructions.size(); ++i) {
    // A scalar is filled in once for all blocks, so nothing else may ever use its register.
    if (unused.empty() || instructions[i].op == Op::scalar) unused.push_back(compiled.register_count++);
    compiled.registers.push_back(unused.back());
    unused.pop_back();
    for (const std::uint32_t input : instructions[i].inputs) {
      if (input == no_value || last[input] != i) continue;
      unused.push_back(compiled.registers[input]);
      last[input] = no_value;
    }
  }

  compiled.source.host.baseline = run_baseline;
#if GIMBAL_HOST_HAS_AVX2
  compiled.source.host.avx2 = run_avx2;
#endif
}

}  // namespace gimbal::compute::detail
