// The part of the Writer that declares things, and the entry.
#include "writer.hpp"

#include <gimbal/support/rounding.hpp>

#include <algorithm>

namespace gimbal::wgsl {
namespace {

std::uint32_t argument_rows(std::span<const hal::detail::Parameter> parameters) {
  std::uint32_t end = 0;
  for (const auto& each : parameters)
    if (each.access == kit::Access::plain) end = std::max(end, each.offset + each.size);
  return static_cast<std::uint32_t>(divide_up(end, 16));
}

}  // namespace

std::uint32_t data_bytes(std::span<const hal::detail::Parameter> parameters) {
  const auto views =
      parameters.size() - std::ranges::count(parameters, kit::Access::plain, &hal::detail::Parameter::access);
  return 16 * (argument_rows(parameters) + 1 + static_cast<std::uint32_t>(divide_up(views, 4)));
}

std::string kernel_text(const kit::Kernel& kernel, std::span<const hal::detail::Parameter> parameters,
                        std::uint32_t lanes, const Variant& variant) {
  return Writer(kernel, parameters, lanes, variant).program();
}

Writer::Writer(const kit::Kernel& kernel, std::span<const hal::detail::Parameter> parameters, std::uint32_t lanes,
               const Variant& variant)
    : kernel_(kernel), parameters_(parameters), lanes_(lanes), variant_(variant) {
  Variables shared_by_lanes(kernel.shared.begin(), kernel.shared.end());
  for (const Variable* each : kernel.parameters) {
    if (each->storage != kit::Storage::view) continue;
    if ((variant.writable >> variant.through[views_.size()].value_or(views_.size()) & 1) != 0)
      shared_by_lanes.insert(each);
    views_.push_back(each);
  }
  for (std::size_t i = 0; i < views_.size(); ++i)
    if (const auto other = variant.through[i]) read_through_[views_[i]] = views_[*other];
  unproven_ = reached_from(std::move(shared_by_lanes), kernel.body);

  // Only a minimum or a maximum cares about the sign.
  kit::for_each_expression(kernel.body, [&](const Expression& call) {
    if (call.kind != Expression::Kind::atomic) return;
    Scalar& word = atomic_words_.emplace(kit::root_of(call.operands[0]), call.type.scalar).first->second;
    if (call.text == "atomic_min" || call.text == "atomic_max") word = call.type.scalar;
  });
}

std::string Writer::program() {
  text_ = prelude("functions");
  write_definitions();
  write_memory();
  write_collectives();
  write_entry();
  return std::move(text_);
}

std::string Writer::type_name(const Type& type) {
  std::string name = type.structure                   ? "t_" + type.name()
                     : type.scalar == Scalar::boolean ? "bool"
                     : type.scalar == Scalar::int32   ? "i32"
                     : type.scalar == Scalar::uint32  ? "u32"
                                                      : "f32";
  if (type.width > 1) name = fmt::format("vec{}<{}>", type.width, name);
  for (auto extent = type.extents.rbegin(); extent != type.extents.rend(); ++extent)
    name = fmt::format("array<{}, {}>", name, *extent);
  return name;
}

// Each is numbered, so that a declaration can move out of its scope.
const std::string& Writer::name_of(const Variable& variable) {
  std::string& name = names_[&variable];
  if (name.empty()) name = fmt::format("u_{}_{}", variable.name, names_.size());
  return name;
}

void Writer::write_definitions() {
  for (const kit::Struct* structure : kernel_.needs.structs) {
    line("struct t_{} {{", structure->name);
    for (const kit::Member& member : structure->members) line("m_{}: {},", member.name, type_name(member.type));
    line("}}");
  }
  for (const Variable* table : kernel_.needs.tables) line("const {} = {};", name_of(*table), value(table->value[0]));

  for (const kit::Function* function : kernel_.needs.functions) {
    std::string parameters, copies;
    for (const Variable* each : function->parameters) {
      const bool reference = each->storage == kit::Storage::reference;
      parameters += reference ? fmt::format("{}: ptr<function, {}>, ", name_of(*each), type_name(each->type))
                              : fmt::format("p{}: {}, ", name_of(*each), type_name(each->type));
      if (!reference) copies += fmt::format("var {0} = p{0};\n", name_of(*each));
    }

    const bool gives = function->result.scalar != Scalar::none;
    line("fn f_{}({}){} {{\n{}", function->name, parameters, gives ? " -> " + type_name(function->result) : "", copies);
    for (const Statement& statement : function->body.body) write(statement);
    if (gives && function->body.body.back().kind != Statement::Kind::return_)
      line("return {}();", type_name(function->result));
    line("}}");
  }
}

void Writer::write_memory() {
  const auto atomic_word = [&](const Variable* variable) {
    const auto found = atomic_words_.find(variable);
    return found == atomic_words_.end() ? "" : fmt::format("atomic<{}>", type_name({found->second}));
  };

  for (std::size_t i = 0; i < views_.size(); ++i) {
    const std::string word = atomic_word(views_[i]);
    line("@group(0) @binding({}) var<storage, {}> {}: array<{}>;", i,
         (variant_.writable >> i & 1) != 0 ? "read_write" : "read", name_of(*views_[i]),
         word.empty() ? type_name(views_[i]->type) : word);
  }
  line("@group(0) @binding({}) var<uniform> k_data: array<vec4<u32>, {}>;", views_.size(),
       data_bytes(parameters_) / 16);

  for (const Variable* each : kernel_.shared) {
    const std::string word = atomic_word(each);
    line("var<workgroup> {}: {};", name_of(*each),
         word.empty() ? type_name(each->type) : fmt::format("array<{}, {}>", word, each->type.size() / 4));
  }
}

void Writer::write_collectives() {
  line("const K_LANES = {}u;", lanes_);
  if (!kernel_.needs.collectives.empty()) line("var<workgroup> k_scratch: array<u32, K_LANES>;");
  for (const auto& [name, scalar] : kernel_.needs.collectives) {
    const std::string type = type_name({scalar});
    const std::string combine = name == "group_min" ? "min(a, b)" : name == "group_max" ? "max(a, b)" : "a + b";
    line("fn k_{0}_{1}_of(a: {1}, b: {1}) -> {1} {{ return {2}; }}", name, type, combine);
    text_ += fmt::format(fmt::runtime(prelude("collective")), fmt::arg("NAME", fmt::format("k_{}_{}", name, type)),
                         fmt::arg("T", type));
  }
}

void Writer::write_entry() {
  const auto data_word = [](std::uint64_t byte) { return fmt::format("k_data[{}][{}]", byte / 16, byte / 4 % 4); };
  const std::uint64_t header = 16 * std::uint64_t{argument_rows(parameters_)};
  line("@compute @workgroup_size(K_LANES)");
  line("fn main(@builtin(local_invocation_index) k_lane: u32, @builtin(workgroup_id) k_id: vec3<u32>) {{");
  line("let k_group = {} + k_id.x;", data_word(header + 4));
  line("let k_{}_count = {};", kernel_.lanes != 0 ? "group" : "item", data_word(header));
  if (kernel_.lanes == 0) line("let k_item = k_group * K_LANES + k_lane;\nif k_item >= k_item_count {{ return; }}");

  for (std::size_t i = 0; i < views_.size(); ++i)
    line("let {}_skip = {};", name_of(*views_[i]), data_word(header + 16 + 4 * i));
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Variable& argument = *kernel_.parameters[i];
    if (argument.storage == kit::Storage::argument)
      line("let {} = {};", name_of(argument), from_words(argument.type, data_word, parameters_[i].offset));
  }

  between_blocks_ = kernel_.lanes != 0;
  write(kernel_.body);
  line("}}");
}

}  // namespace gimbal::wgsl
