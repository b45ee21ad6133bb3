#include "host_emitter.hpp"
#include "passes/passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {

std::string CheckedEmitter::site_table() const {
  std::string text = "constexpr Site _sites[] = {\n";
  for (const std::string& site : sites_) text += site;
  return text + "  {}};\n";
}

/// The kernel's views are numbered in order, and then its shared variables.
std::size_t CheckedEmitter::memory_of(const Variable* variable) const {
  if (!kernel_ || !variable) return 0;
  const auto is_view = [](const Variable* each) { return each->storage == Storage::view; };
  const auto views_before =
      std::count_if(kernel_->parameters.begin(), std::ranges::find(kernel_->parameters, variable), is_view);
  const auto shared_before = std::ranges::find(kernel_->shared, variable) - kernel_->shared.begin();
  return static_cast<std::size_t>(views_before + (variable->storage == Storage::shared ? shared_before : 0));
}

std::string CheckedEmitter::site(const Expression& expression, const Variable* variable) {
  sites_.push_back(fmt::format("  {{{}, {}, \"{}\", {}, {}}},\n", kit::string_literal(expression.place.file),
                               expression.place.line, variable ? written_name(*variable) : "", memory_of(variable),
                               has_padding(expression.type)));
  return fmt::format("_sites[{}]", sites_.size() - 1);
}

std::string CheckedEmitter::subscript(const Expression& element) {
  const Expression& array = element.operands[0];
  const std::string count = array.type.is_array() ? std::to_string(array.type.extents[0])
                                                  : fmt::format("_call.view_counts[{}]", memory_of(array.variable));
  const std::string start = bare(array);
  const std::string index = value(element.operands[1]);
  return fmt::format("{}[host::within({}, {}, {})]", start, index, count, site(element, kit::root_of(element)));
}

std::string CheckedEmitter::access(const Expression& place, Use use, std::string text) {
  constexpr std::array uses{"read", "write", "update", "atomic"};
  const Variable* variable = kit::root_of(place);
  const bool may_race =
      variable->storage == Storage::shared || (variable->storage == Storage::view && !variable->read_only);
  if (!may_race) return text;
  return fmt::format("_checker.touch({}, Use::{}, {})", text, uses.at(static_cast<std::size_t>(use)),
                     site(place, variable));
}

std::string CheckedEmitter::divisor(const Expression& operand, std::string text) {
  if (!is_integer(operand.type) || operand.kind == Expression::Kind::literal) return text;
  return fmt::format("host::divisor({}, {})", text, site(operand, nullptr));
}

void CheckedEmitter::write_declaration(const Statement& declaration) {
  HostEmitter::write_declaration(declaration);
  if (declaration.variable->storage == Storage::shared)
    write(fmt::format(" _checker.begin_shared({}, &{});", memory_of(declaration.variable),
                      name_of(*declaration.variable)));
}

void CheckedEmitter::write_lanes(const Statement& block) {
  write(fmt::format("{{ _checker.next_phase(); {}{{ _checker.lane = lane; ", loop_over_lanes()));
  write_block(block);
  write(" } _checker.next_phase(); }");
}

}  // namespace gimbal::kernelc
