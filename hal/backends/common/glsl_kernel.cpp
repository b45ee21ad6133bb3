#include "glsl_kernel.hpp"

#include "neutral_text.hpp"

#include <gimbal/hal/detail/fail.hpp>
#include <gimbal/hal/detail/rounding.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace gimbal::hal::backend {
namespace {

using detail::Access;

std::string glsl_header(const detail::KernelSource& source, const GlslDialect& dialect, bool subgroups) {
  std::string text = dialect.vulkan ? "#version 450\n" : dialect.es ? "#version 320 es\n" : "#version 430\n";
  const auto need = [&](std::string_view extension) { text += fmt::format("#extension GL_{} : require\n", extension); };
  if (dialect.vulkan) need("EXT_control_flow_attributes");
  if (source.uses_int64) need("ARB_gpu_shader_int64");
  if (subgroups)
    for (const char* part : {"basic", "ballot", "shuffle"}) need(fmt::format("KHR_shader_subgroup_{}", part));
  if (dialect.es) text += "precision highp float;\nprecision highp int;\n";
  return text;
}

/// The blocks, then the start of `main`.
std::string glsl_interface(const detail::KernelSource& source, const GlslDialect& dialect) {
  const bool lanes_share_views = source.body.find("K_VIEW_BARRIER") != std::string_view::npos;
  std::string blocks;
  std::string members;
  std::string locals;
  std::uint32_t views = 0;
  for (const detail::Parameter& each : source.parameters) {
    const std::string type = neutral_type(each.type);
    if (each.access == Access::plain) {
      members += fmt::format("  {} a_{};\n", type, each.name);
      locals += fmt::format("  {0} u_{1} = a_{1};\n", type, each.name);
      continue;
    }
    const char* qualifier = each.access == Access::read    ? "readonly "
                            : each.access == Access::write ? "writeonly "
                            : lanes_share_views            ? "coherent "
                                                           : "";
    blocks += fmt::format("layout(std430, binding = {0}) restrict {1}buffer K_View{0} {{ {2} v_{3}[]; }};\n", views,
                          qualifier, type, each.name);
    locals += fmt::format("#define u_{0}(index) v_{0}[k_skips[{1}].{2} + uint(index)]\n", each.name, views / 4,
                          "xyzw"[views % 4]);
    ++views;
  }
  members += "  uvec4 k_dispatch;\n";
  if (views > 0) members += fmt::format("  uvec4 k_skips[{}];\n", (views + 3) / 4);
  return fmt::format(
      "{}layout(std140, binding = {}) uniform K_Data {{\n{}}};\nvoid main() {{\n{}"
      "  uint k_count = k_dispatch.x;\n  uint k_first_group = k_dispatch.y;\n",
      blocks, dialect.vulkan ? views : 0, members, locals);
}

/// GLSL numbers its files where C names them, so a comment at the end lists the names.
std::string respell_directives(std::string_view text, bool vulkan) {
  std::vector<std::string_view> files;
  std::string out;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (const std::size_t quote = line.find('"'); line.starts_with("#line ") && quote != std::string_view::npos) {
      const std::size_t index = std::ranges::find(files, line.substr(quote)) - files.begin();
      if (index == files.size()) files.push_back(line.substr(quote));
      out += fmt::format("{}{}", line.substr(0, quote), index + 1);
    } else {
      out += vulkan && line == "#pragma unroll" ? "[[unroll]]" : line;
    }
    out += '\n';
  }
  for (std::size_t index = 0; index < files.size(); ++index)
    out += fmt::format("// File {} is {}\n", index + 1, files[index]);
  return out;
}

}  // namespace

std::string glsl_kernel(const detail::KernelSource& source, const GlslDialect& dialect) {
  const std::uint32_t lanes = source.lanes != 0 ? source.lanes : dialect.item_lanes;
  // Whatever the width of a subgroup, these sizes fill all of them or part of just one.
  const bool subgroups =
      dialect.subgroups && source.uses_collectives && (std::has_single_bit(lanes) || lanes % 128 == 0);
  const std::string text =
      fmt::format("{}{}layout(local_size_x = {}) in;\n{}{}{}\n{}{}{}{}", glsl_header(source, dialect, subgroups),
                  settings_text(source, lanes, subgroups), lanes, prelude("glsl"), prelude("shared"), source.helpers,
                  shared_text(source, "shared"), collectives_text(source), glsl_interface(source, dialect),
                  body_text(source, "gl_WorkGroupID.x"));
  return respell_directives(text, dialect.vulkan);
}

void check_signature(const detail::KernelSource& source, const GlslBindings& declared, bool vulkan) {
  constexpr ErrorCode code = ErrorCode::compile_failed;
  if (declared.lanes != source.lanes)
    fail(code, "its source has a local size of {}, but `lanes` is {}", declared.lanes, source.lanes);
  const auto views =
      std::ranges::count_if(source.parameters, [](const auto& each) { return each.access != Access::plain; });
  for (const std::uint32_t binding : declared.storage)
    if (std::cmp_greater_equal(binding, views))
      fail(code, "it has a storage block at binding {}, but takes {} views", binding, views);
  for (const std::uint32_t binding : declared.uniform)
    if (std::cmp_not_equal(binding, vulkan ? views : 0))
      fail(code, "it must have its uniform block at binding {}", vulkan ? views : 0);
  if (declared.uniform_bytes > round_up(source.argument_bytes, 16))
    fail(code, "its uniform block has {} bytes, but its plain arguments have {}", declared.uniform_bytes,
         source.argument_bytes);
}

}  // namespace gimbal::hal::backend
