#pragma once

#include "graph.hpp"

#include <gimbal/hal/detail/host_check.hpp>

#include <compare>
#include <cstring>
#include <memory>
#include <string>

namespace gimbal::compute::detail {

inline constexpr std::uint32_t no_value = ~0U;

/// Yields one value for each element. Values are named by the place of their instruction.
struct Instruction {
  Op op = Op::scalar;
  Type type = Type::float32;
  std::array<std::uint32_t, 3> inputs{no_value, no_value, no_value};
  std::uint32_t source = 0;  ///< The view of a load, or the number of a scalar.
  auto operator<=>(const Instruction&) const = default;
};

enum class Addressing : std::uint8_t { dense, single, strided };

struct ProgramView {
  Type type = Type::float32;
  Addressing addressing = Addressing::dense;
  bool loaded = false;
  std::uint32_t stored = no_value;  ///< The value that it is left with.
  auto operator<=>(const ProgramView&) const = default;
};

/// What a fused kernel does to each element: every load, then the arithmetic, then every store. It holds no size,
/// address or scalar, so those never cause a new kernel.
struct Program {
  std::vector<ProgramView> views;
  std::vector<Type> scalars;
  std::vector<Instruction> instructions;
  std::uint32_t width = 1;  ///< Neighbouring elements in a run: 4 where the dense views are taken as vectors.
  std::uint32_t runs = 1;   ///< For each item.

  std::uint32_t elements_per_item() const { return width * runs; }
  bool has_vectors(std::size_t view) const { return width == 4 && views[view].addressing == Addressing::dense; }
  auto operator<=>(const Program&) const = default;
};

struct CompiledProgram;

/// The first plain arguments. The scalars follow, then a row and a column stride for each strided view.
struct Launch {
  std::uint64_t program = 0;  ///< The address of the CompiledProgram, which the host entries run.
  std::uint32_t count = 0;    ///< Elements in this tile.
  std::uint32_t columns = 0;  ///< Of this tile.
  std::uint32_t first_row = 0;
  std::uint32_t first_column = 0;
  std::uint32_t first_element = 0;
  std::uint32_t width = 0;  ///< Columns of the whole target.
};

/// A program as a kernel. It is made once and lives for good, as a device's compiled kernels do.
struct CompiledProgram {
  Program program;
  hal::detail::KernelSource source;
  std::vector<std::uint32_t> scalar_offsets;  ///< In the argument block.
  std::uint32_t strides_offset = 0;
  std::vector<std::uint32_t> registers;  ///< Where the host keeps each value.
  std::uint32_t register_count = 0;
  std::vector<hal::detail::Site> sites;  ///< Of each view, for the checker.

  std::shared_ptr<void> storage;  ///< What `source` points into.
};

struct Strides {
  std::uint32_t row;
  std::uint32_t column;
};

/// The plain arguments, as a host entry gets them.
struct HostArguments {
  explicit HostArguments(const hal::detail::HostCall& call)
      : bytes(call.arguments),
        launch(at<Launch>(0)),
        compiled(*reinterpret_cast<const CompiledProgram*>(static_cast<std::uintptr_t>(launch.program))) {}

  template <class T> T at(std::uint32_t offset) const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes + offset, sizeof value);
    return value;
  }
  Strides strides(std::uint32_t view) const {
    std::uint32_t offset = compiled.strides_offset;
    for (std::uint32_t i = 0; i < view; ++i)
      offset += compiled.program.views[i].addressing == Addressing::strided ? sizeof(Strides) : 0;
    return at<Strides>(offset);
  }

  const std::byte* bytes;
  Launch launch;
  const CompiledProgram& compiled;
};

const CompiledProgram& compile(const Program& program);

/// The statements of the kernel, in the kernel language.
std::string kernel_body(const Program& program);
bool may_pass_the_end(const Program& program, std::uint32_t run);
std::string_view type_name(Type type, bool vector = false);

/// Fills in the registers and the host entries.
void prepare_for_host(CompiledProgram& compiled);
/// Fills in the sites and the checked entry.
void prepare_for_checking(CompiledProgram& compiled);

}  // namespace gimbal::compute::detail
