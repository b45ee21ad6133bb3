#pragma once

#include "rewriter.hpp"
#include "types.hpp"

#include <gimbal/hal/detail/kernel_source.hpp>

#include <map>
#include <set>

// What the parser makes of a file, and the emitters read.
namespace gimbal::kernelc {

using hal::detail::Access;

/// Something at file level, with the other definitions that it needs.
struct Definition {
  Location at;
  Text text;
  std::set<std::size_t> uses;  ///< Indices into `Program::helpers`. Only the direct ones.
  bool uses_doubles = false;
  bool uses_int64 = false;
  bool uses_arrays = false;
};

struct Symbol {
  enum class Kind : std::uint8_t { constant, structure, function, local, inout, plain, view, shared, per_lane };
  Kind kind = Kind::local;
  std::string_view name;
  Type type;  ///< A view's is that of its elements, and a function's that of its result.
  /// At file level, into `Program::helpers`. For a view or shared array, its place among the kernel's memories.
  std::size_t index = 0;
  Access access = Access::plain;
  bool read_only = false;
  bool in_block = false;
  bool defined = true;  ///< False until the end of its own definition.
  bool per_item = false;
  std::optional<std::int64_t> number;  ///< Of a 32-bit integer that is known at build time.
  std::optional<std::int64_t> slope;   ///< That of a local's initial value.
  std::vector<Symbol> parameters;
};

struct Kernel : Definition {
  std::string_view name;
  std::uint32_t lanes = 0;
  bool fast_math = false;
  bool uses_collectives = false;
  bool returns_early = false;
  bool independent_items = true;  ///< The host may run several items at once in vector registers.
  std::vector<Symbol> parameters;
  std::vector<Symbol> shared;
};

/// A place in the source where the checked entry looks at an access.
struct Site {
  Location at;
  std::string_view name;
  std::size_t memory = 0;
  bool padded = false;
};

struct Program {
  Source source;
  std::map<std::string_view, std::string> namespaces;  ///< By file.
  std::map<std::string_view, Symbol> symbols;
  std::deque<Struct> structs;
  std::deque<Definition> helpers;  ///< Structs, constants and functions, in the order of the source.
  std::deque<Kernel> kernels;
  std::vector<Site> sites;

  std::string namespace_of(std::string_view file) const;
  /// Adds to `found` what `definition` needs, directly or not.
  void collect_helpers(const Definition& definition, std::set<std::size_t>& found) const;
};

/// Throws Error(compile_failed), with the file and line, at the first broken rule.
Program parse(const Input& input);

}  // namespace gimbal::kernelc
