#include "parser.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

constexpr std::size_t max_members = 1024;

bool is_flat(const Struct& record) {
  return std::ranges::none_of(record.members,
                              [](const Member& each) { return each.type.is_array() || each.type.record; });
}

}  // namespace

Definition& Parser::begin_helper() {
  definition_ = &program_.helpers.emplace_back();
  definition_->at = code_.peek().at;
  return *definition_;
}

Symbol& Parser::declare_global(const Token& name, Symbol::Kind kind, Type type) {
  if (kind != Symbol::Kind::constant && is_built_in_function(name.text))
    fail(name.at, "'{}' is a built-in function; choose another name", name.text);
  const Symbol symbol{kind, name.text, std::move(type), program_.helpers.size() - 1};
  const auto [entry, fresh] = program_.symbols.try_emplace(name.text, symbol);
  if (!fresh) {
    const Location earlier = program_.helpers[entry->second.index].at;
    fail(name.at, "'{}' is already defined at {}:{}; there are no overloads", name.text, earlier.file, earlier.line);
  }
  return entry->second;
}

void Parser::structure() {
  Definition& definition = begin_helper();
  code_.next();
  const Token& name = new_name();
  Struct& record = program_.structs.emplace_back(Struct{name.text, program_.namespace_of(name.at.file)});
  code_.expect("{");
  do {
    const Type base = value_type();
    do {
      const Token& word = new_name();
      if (std::ranges::find(record.members, word.text, &Member::name) != record.members.end())
        fail(word.at, "'{}' is already a member of '{}'", word.text, name.text);
      if (record.members.size() == max_members) fail(word.at, "a struct has at most {} members", max_members);
      extents(record.members.emplace_back(Member{word.text, base}).type);
    } while (code_.accept(","));
    code_.expect(";");
  } while (!code_.accept("}"));
  code_.expect(";");
  record.lay_out();
  if (record.size > max_variable_bytes) fail(name.at, "a struct holds at most {} KiB", max_variable_bytes >> 10);

  const Type type{Base::record, 1, &record};
  declare_global(name, Symbol::Kind::structure, type);
  definition.text = code_.render(0, code_.last());
  definition.text.device += fmt::format("K_STRUCT(u_{})\n", name.text);
  // The generated header has it.
  if (record.has_common_layout) definition.text.checked = definition.text.host = "using " + type.cpp_name() + ";\n";
}

// Devices get a macro, since in OpenCL C a constant cannot be built from another.
void Parser::constant() {
  Definition& definition = begin_helper();
  code_.next();
  const Type base = value_type();
  do {
    const Token& name = new_name();
    if (base.record || base.is_vector() || code_.peek().text == "[")
      fail(name.at, "a constant at file level is a scalar; return '{}' from a function instead", name.text);
    code_.expect("=");
    const Value value = load(conditional());
    require(value, base, "the constant's value");
    if (!value.constant) fail(at(value), "a constant is built from literals, operators, casts and other constants");
    Symbol& symbol = declare_global(name, Symbol::Kind::constant, base);
    symbol.read_only = true;
    symbol.number = value.number;
    const Text text = code_.render_on_one_line(value.first, value.last);
    // A known integer is written out, so that chains of constants do not multiply.
    const std::string device = !value.number || *value.number < 0
                                   ? text.device
                                   : fmt::format("{}{}", *value.number, base.is(Base::uint32) ? "u" : "");
    definition.text.device += fmt::format("\n#define c_{} ({})\n", name.text, device);
    definition.text.host += fmt::format("\n#line {} {}\nconstexpr {} {} = {};\n", name.at.line,
                                        string_literal(name.at.file), base.cpp_name(), name.text, text.host);
  } while (code_.accept(","));
  code_.expect(";");
  definition.text.checked = definition.text.host;
}

Symbol Parser::function_parameter() {
  const std::size_t first = code_.position();
  if (is_one_of(code_.peek().text, {"In", "Out", "InOut"}))
    fail(code_.peek().at, "a view cannot be passed to a function; pass its elements, or use a macro");
  const bool read_only = code_.accept("const");
  const bool inout = !read_only && code_.accept("inout");
  if (read_only || inout) code_.replace(first, {});
  Type type = value_type();
  const Token& name = new_name();
  const std::size_t name_token = code_.last();
  if (inout) {
    code_.replace(name_token, spelled(fmt::format(", u_{})", name.text), fmt::format("(&{})", name.text)));
    code_.wrap(name_token - 1, name_token - 1, {"K_INOUT("}, {});
  }
  extents(type);
  if (type.is_array() && !inout) fail(name.at, "an array is passed as `inout`, since not every language copies it");
  Symbol& symbol = declare(name, inout ? Symbol::Kind::inout : Symbol::Kind::local, type);
  symbol.read_only = read_only;
  return symbol;
}

void Parser::function() {
  Definition& definition = begin_helper();
  if (is_one_of(code_.peek().text, {"shared", "per_lane"}))
    fail(definition.at, "`{}` variables are declared inside a kernel", code_.peek().text);
  result_ = type();
  const Token& name = new_name();
  if (code_.peek().text != "(") fail(name.at, "a variable at file level must be `const`");
  Symbol& symbol = declare_global(name, Symbol::Kind::function, result_);
  symbol.defined = false;
  code_.next();
  if (code_.peek(1).text == ")") code_.accept("void");
  while (!code_.accept(")")) {
    if (!symbol.parameters.empty()) code_.expect(",");
    symbol.parameters.push_back(function_parameter());
  }
  if (code_.peek().text == ";") fail(name.at, "there are no prototypes; define '{}' before its first use", name.text);
  if (!compound() && result_.base != Base::none)
    fail(code_[code_.last()].at, "'{}' can reach its end without returning a value", name.text);
  symbol.defined = true;
  code_.wrap(0, 0, spelled("K_FUNCTION ", "inline "), {});
  definition.text = code_.render(0, code_.last());
}

void Parser::kernel_parameter() {
  code_.accept("const");
  const Access access = code_.accept("In")      ? Access::read
                        : code_.accept("Out")   ? Access::write
                        : code_.accept("InOut") ? Access::read_write
                                                : Access::plain;
  if (access != Access::plain) code_.expect("<");
  const Type type = value_type();
  if (access != Access::plain) code_.expect(">");
  if (code_.peek().text == "*") fail(code_.peek().at, "there are no pointers; take an In, Out or InOut view");
  const Token& name = new_name();
  if (!type.has_common_layout())
    fail(name.at,
         "'{}' is or holds a bool or a three-component vector, whose layout differs between devices; use uint or "
         "a four-component vector",
         type.name());
  if (access == Access::plain && type.record && !is_flat(*type.record))
    fail(name.at, "struct '{}' holds an array or a struct, whose layout would differ as an argument; pass it in a view",
         type.name());
  Symbol& symbol = declare(name, access == Access::plain ? Symbol::Kind::plain : Symbol::Kind::view, type);
  symbol.access = access;
  symbol.read_only = access == Access::plain || access == Access::read;
  if (access != Access::plain) symbol.index = memories_++;
  kernel_->parameters.push_back(symbol);
}

void Parser::kernel(const Token* variant) {
  definition_ = kernel_ = &program_.kernels.emplace_back();
  kernel_->at = code_.peek().at;
  kernel_->fast_math = code_.accept("fast_math");
  code_.expect("kernel");
  if (code_.accept("(")) {
    const std::int64_t lanes = known_integer("the number of lanes");
    if (lanes < 1 || lanes > max_lanes) fail(kernel_->at, "a group has 1 to {} lanes, not {}", max_lanes, lanes);
    kernel_->lanes = static_cast<std::uint32_t>(lanes);
    code_.expect(")");
  }
  code_.expect("void");
  const Token& own_name = code_.expect_word("the kernel's name");
  const Token& name = variant ? *variant : own_name;
  check_name(name);
  if (std::ranges::find(program_.kernels, name.text, &Kernel::name) != program_.kernels.end())
    fail(name.at, "kernel '{}' is already defined", name.text);
  kernel_->name = name.text;
  code_.expect("(");
  while (!code_.accept(")")) {
    if (!kernel_->parameters.empty()) code_.expect(",");
    kernel_parameter();
  }
  kernel_body();
}

void Parser::kernel_body() {
  const std::size_t first = code_.position();
  compound();
  for (Symbol& parameter : kernel_->parameters) parameter.per_item = find(parameter.name)->per_item;
  kernel_->text = code_.render(first, code_.last());
}

}  // namespace gimbal::kernelc
