#pragma once

#include "check/types.hpp"
#include "parse/tokens.hpp"

// The kernel compiler. A file goes through these stages, each in a folder:
//
//   parse   Tokens, includes and macros, templates, and then a tree of bare syntax.
//   check   Names and types. It builds the typed tree of <gimbal/backend_kit/tree.hpp>, and writes all that is not in
//           the language's core as calls to functions of `library`, which is in the kernel language itself.
//   passes  On the typed tree: putting functions in place of their calls, the rules for memory, barriers, and warnings.
//   emit    C++ for the host. The emitters for GPUs are in hal/backends/kit, and run when a device compiles a kernel.
namespace gimbal::kernelc {

struct Function : kit::Function {
  bool inlined = false;                    ///< Its body takes the place of each call.
  bool built_in = false;                   ///< It is from the library.
  bool needs_group = false;                ///< It can run only in a kernel with lanes.
  bool has_blocks = false;                 ///< It can be called only between that kernel's blocks.
  std::size_t depth = 0;                   ///< Of its tree, with the functions that it calls.
  std::set<const kit::Variable*> changed;  ///< The variables that it writes.
};

struct Kernel : kit::Kernel {
  Place start;
  bool has_axes = false;  ///< It is dispatched by a size in three dimensions, which is its last parameter.
  std::set<const kit::Variable*> per_item;  ///< The views that every item indexes with `item`.
};

/// A checked file. Its trees point into it, so it can be moved but not copied.
struct Program {
  Program() = default;
  Program(Program&&) = default;

  std::deque<Source> sources;  ///< The file's, and then those of library code.
  std::string cpp_namespace;
  std::deque<Struct> structs;
  std::deque<kit::Variable> variables;
  std::deque<Function> functions;
  std::deque<Kernel> kernels;
  std::vector<std::string> warnings;  ///< Each as `diagnostic` writes it.
  std::size_t inlined_nodes = 0;

  const Source& source() const { return sources.front(); }
};

/// Throws Error(compile_failed), with the file, the line and a caret, at the first broken rule.
Program compile(const Input& input);

/// NAME.kernel.hpp: the structs, and a typed constant for each kernel.
std::string emit_header(const Program& program);
/// NAME.kernel.cpp: the descriptors and the host entries.
std::string emit_source(const Program& program, std::string_view header_name);

}  // namespace gimbal::kernelc
