#include "c_kernel.hpp"

#include "neutral_text.hpp"

#include <fmt/format.h>

namespace gimbal::hal::backend {
namespace {

using detail::Access;

struct CEntry {
  std::string head;        ///< Up to the name.
  std::string parameters;  ///< Each ends in a comma.
  std::string views;       ///< Statements that define the views' pointers.
};

std::string c_program(const detail::KernelSource& source, const CDialect& dialect, std::string_view language,
                      const CEntry& entry) {
  const std::uint32_t lanes = source.lanes != 0 ? source.lanes : dialect.item_lanes;
  std::string text = settings_text(source, lanes, dialect.subgroups && source.uses_collectives && lanes % 32 == 0);
  text += fmt::format("{}{}{}{}{}\n", prelude(language), prelude("shared"), prelude("c"), collectives_text(source),
                      source.helpers);
  text += fmt::format("{} gimbal_{}({}uint k_count, uint k_first_group) {{\n{}", entry.head, source.name,
                      entry.parameters, entry.views);
  for (const detail::Parameter& each : source.parameters)
    if (each.access != Access::plain) text += fmt::format("#define u_{0}(index) v_{0}[index]\n", each.name);
  return text + shared_text(source, "K_SHARED") + body_text(source, "K_GROUP");
}

std::string element_type(const detail::Parameter& view) {
  return (view.access == Access::read ? "const " : "") + neutral_type(view.type);
}

// A restricted pointer would let the compiler move an access across a barrier, past that of another lane.
bool is_private(const detail::KernelSource& source, const detail::Parameter& view) {
  return view.access == Access::read || source.lanes == 0 ||
         (view.access == Access::write && source.body.find("K_VIEW_BARRIER") == std::string_view::npos) ||
         source.body.find("BARRIER") == std::string_view::npos;
}

}  // namespace

std::string cuda_kernel(const detail::KernelSource& source, const CDialect& dialect) {
  CEntry entry{"extern \"C\" __global__ void __launch_bounds__(K_LANES)"};
  for (const detail::Parameter& each : source.parameters) {
    entry.parameters += each.access == Access::plain
                            ? fmt::format("{} u_{}, ", neutral_type(each.type), each.name)
                            : fmt::format("{}* {}v_{}, ", element_type(each),
                                          is_private(source, each) ? "__restrict__ " : "", each.name);
  }
  return c_program(source, dialect, "cuda", entry);
}

std::string opencl_kernel(const detail::KernelSource& source, const CDialect& dialect) {
  CEntry entry{"__kernel __attribute__((reqd_work_group_size(K_LANES, 1, 1))) void"};
  for (const detail::Parameter& each : source.parameters) {
    if (each.access == Access::plain) {
      entry.parameters += fmt::format("{} u_{}, ", neutral_type(each.type), each.name);
      continue;
    }
    entry.parameters += fmt::format("__global {0}* {1}v_{2}, ulong o_{2}, ", element_type(each),
                                    is_private(source, each) ? "restrict " : "", each.name);
    entry.views +=
        fmt::format("  v_{1} = (__global {0}*)((__global char*)v_{1} + o_{1});\n", element_type(each), each.name);
  }
  return c_program(source, dialect, "opencl", entry);
}

}  // namespace gimbal::hal::backend
