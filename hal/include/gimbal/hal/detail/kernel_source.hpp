#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// What kernelc, fused expressions and native kernels hand to a back end. Its layout is part of the back-end
// interface, and grows by the rules in backend.hpp.
//
// A back end that translates kernels should read `tree`, with <gimbal/backend_kit/tree.hpp>. The same code is also
// there as neutral text: the kernel language, respelled so that a prelude of macros can make it C or GLSL.
//   u_x, u_x(i)             The parameter named x, and an element of it if it is a view. Locals and structs take u_ too
//   s_x                     The shared array named x
//   k_item, k_item_count    Likewise k_lane, k_group and k_group_count. The back end adds the bounds check on items
//   (k_float(v))            A cast or constructor, with its outer brackets. Types and literals keep their spelling,
//   K_DOUBLE(1.5, 1.5lf)    except for a double literal
//   k_exp(v), k_min(a, b)   A built-in, with all arguments of one type. Integers take k_imin, k_imax, k_iclamp and
//                           (k_int(k_iabs(v))), and doubles k_double_is_nan and k_double_is_inf
//   K_FUNCTION              Starts a helper function
// For host entries, host_math.hpp has the same functions.
namespace gimbal::hal::detail {

enum class Access : std::uint8_t { plain, read, write, read_write };

struct Parameter {
  std::string_view name;
  std::string_view type;  ///< As `kit::Type::name` gives it; a view's is that of its elements.
  Access access = Access::plain;
  std::uint32_t size = 0;    ///< Of the value, or of one element of the view.
  std::uint32_t offset = 0;  ///< A plain parameter's place in the argument block, by the std140 rules.
  bool per_item = false;     ///< Every item indexes this view with `item`, so it must hold that many elements.
  std::array<std::uint64_t, 2> reserved{};
};

struct SharedArray {
  std::string_view type;
  std::string_view name;
  std::string_view extents;  ///< Such as "[16][68]"; empty for a scalar.
  std::array<std::uint64_t, 2> reserved{};
};

class Checker;

/// One slice of a dispatch, run on the calling thread. It has at most 2^31 items, and each view at most 2^31 elements.
struct HostCall {
  void* const* views = nullptr;                ///< The first element of each view, in parameter order.
  const std::uint32_t* view_counts = nullptr;  ///< The elements in each view.
  const std::byte* arguments = nullptr;
  std::uint32_t first = 0;  ///< The items, or groups, from `first` up to `last`.
  std::uint32_t last = 0;
  std::uint32_t count = 0;     ///< Items, or groups, in the whole dispatch.
  Checker* checker = nullptr;  ///< Set for the checked entry only.
  std::array<std::uint64_t, 2> reserved{};
};

using HostEntry = void (*)(const HostCall&);

struct HostEntries {
  HostEntry baseline = nullptr;
  HostEntry avx2 = nullptr;     ///< Needs AVX2 and FMA. May be null.
  HostEntry checked = nullptr;  ///< Reports each access to `HostCall::checker`. May be null.
  std::array<std::uint64_t, 4> reserved{};
};

/// Need only live until the call that it is passed to returns.
struct KernelSource {
  std::uint64_t id = 0;  ///< A hash of the rest: a device compiles each id once.
  std::string_view name;
  std::string_view helpers;  ///< Neutral text of the structs, constants and functions.
  std::string_view body;     ///< Neutral text of the statements, or the whole source of a native kernel.
  std::span<const Parameter> parameters;
  std::span<const SharedArray> shared;
  std::uint32_t lanes = 0;         ///< Lanes in a group, or 0 for one lane an item.
  std::uint32_t shared_bytes = 0;  ///< With the collectives' scratch.
  std::uint32_t argument_bytes = 0;
  bool fast_math = false;
  bool uses_collectives = false;
  bool uses_doubles = false;
  bool uses_int64 = false;
  std::string_view native_language;  ///< Empty unless `body` is in a back end's own language.
  HostEntries host;
  std::string_view tree;  ///< For `kit::read_kernel`. Empty for a native kernel. From version 2.
};

/// FNV-1a. Pass one result as the next seed to hash several pieces.
constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0xcbf29ce484222325) {
  for (const char letter : text) seed = (seed ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return seed;
}

}  // namespace gimbal::hal::detail
