#include "device_emitter.hpp"

#include <algorithm>

namespace gimbal::kit {

std::string DeviceEmitter::renamed(const Expression& call, std::span<const Renamed> names) {
  const auto found = std::ranges::find(names, call.text, &Renamed::first);
  return fmt::format("{}({})", found != names.end() ? found->second : std::string_view(call.text), operands(call));
}

std::string DeviceEmitter::collective(const Expression& call) {
  const Expression& operand = call.operands[0];
  const bool changes = call.text == "group_scan" || call.text == "group_rank";
  return fmt::format("k_{}_{}(K_SCRATCH {})", call.text, call.type.name(),
                     changes ? reference(used(operand, Use::update)) : value(operand));
}

std::string DeviceEmitter::settings(bool subgroups) const {
  return fmt::format("#define K_LANES {}u\n#define K_SUBGROUPS {:d}\n#define K_DOUBLES {:d}\n", lanes_, subgroups,
                     kernel_.needs.doubles);
}

// The macros that collective.h asks for are expressions of a, b and x, written by this emitter.
std::string DeviceEmitter::collectives() {
  using Kind = Expression::Kind;
  const Type word{Scalar::uint32};
  std::string text;
  for (const auto& [name, scalar] : kernel_.needs.collectives) {
    const Type type{scalar};
    const Variable a{"a", type}, b{"b", type}, bits{"a", word};
    const auto of = [](const Variable& variable) {
      return Expression{.kind = Kind::variable, .type = variable.type, .variable = &variable};
    };
    const auto recast = [&](const Variable& from, const Type& to, const char* for_floats) {
      return value({type.is_real() ? Kind::built_in : Kind::convert, to, {}, for_floats, {of(from)}});
    };
    const bool compares = name == "group_min" || name == "group_max";
    const std::string combine =
        value({compares ? Kind::built_in : Kind::binary, type, {}, compares ? name.substr(6) : "+", {of(a), of(b)}});

    text += fmt::format(
        "#define K_NAME k_{}_{}\n#define K_TYPE {}\n#define K_COMBINE(u_a, u_b) ({})\n#define K_PACK(u_a) {}\n"
        "#define K_UNPACK(u_a) {}\n#define K_SCANS {:d}\n#define K_RANKS {:d}\n#define K_BARRIER() {}\n{}",
        name, type.name(), type_name(type), combine, recast(a, word, "float_bits"), recast(bits, type, "bits_float"),
        name == "group_scan" || name == "group_rank", name == "group_rank", barrier(Barrier::shared),
        prelude("collective"));
  }
  return text;
}

std::string DeviceEmitter::shared_variables(std::string_view qualifier) {
  std::string text;
  for (const Variable* array : kernel_.shared) text += fmt::format("{} {};\n", qualifier, declarator(*array));
  if (!kernel_.needs.collectives.empty()) text += fmt::format("{} uint k_scratch[{}];\n", qualifier, lanes_);
  return text;
}

std::string DeviceEmitter::entry_body(std::string_view group) {
  const std::string_view indices = kernel_.lanes != 0
                                       ? "  uint k_group_count = k_count;\n"
                                       : "  uint k_item_count = k_count;\n  uint k_item = k_group * K_LANES + k_lane;\n"
                                         "  if (k_item >= k_count) return;\n";
  return fmt::format("  uint k_lane = K_LANE;\n  uint k_group = k_first_group + {};\n{}{}}}\n", group, indices,
                     text_of(kernel_.body));
}

std::string CEmitter::convert(const Expression& conversion) {
  return fmt::format("(({})({}))", type_name(conversion.type), operands(conversion));
}

std::string CEmitter::element_type(const Variable& view) {
  return (view.access == Access::read ? "const " : "") + type_name(view.type);
}

bool CEmitter::is_private(const Variable& view) const {
  const Barrier strongest = kernel_.needs.barrier;
  return view.access == Access::read || strongest == Barrier::none ||
         (view.access == Access::write && strongest != Barrier::views);
}

std::string CEmitter::program(std::string_view language, bool subgroups, std::string_view head,
                              std::string_view start) {
  constexpr std::uint32_t warp_lanes = 32;
  std::string text = settings(subgroups && !kernel_.needs.collectives.empty() && lanes_ % warp_lanes == 0);
  text.append(prelude(language)).append(prelude("ptx")).append(collectives()).append(definitions(kernel_.needs));

  text += fmt::format("{}uint k_count, uint k_first_group) {{\n{}", head, start);
  text += shared_variables("K_SHARED");
  return text + entry_body("K_GROUP");
}

}  // namespace gimbal::kit
