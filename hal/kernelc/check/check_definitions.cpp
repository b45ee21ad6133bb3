#include "checker.hpp"
#include "descriptor.hpp"
#include "passes/passes.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

constexpr std::size_t max_members = 1024;

bool is_flat(const Type& type) {
  const auto is_compound = [](const kit::Member& each) { return each.type.is_array() || each.type.structure; };
  return !type.structure || is_matrix(type) || std::ranges::none_of(type.structure->members, is_compound);
}

std::string namespace_of(const FileSyntax& file, std::string_view name) {
  const auto found = file.namespaces.find(name);
  return found == file.namespaces.end() ? "kernels" : found->second;
}

}  // namespace

void check_file(const FileSyntax& file, Program& program) {
  using Kind = DefinitionSyntax::Kind;
  program.cpp_namespace = namespace_of(file, program.source().name);
  Globals globals;
  Library library(program);

  for (const DefinitionSyntax& definition : file.definitions) {
    Checker checker(program, globals, library);
    try {
      if (definition.kind == Kind::structure)
        checker.structure(definition, namespace_of(file, definition.name.at.file));
      if (definition.kind == Kind::constants) checker.constants(definition.declarations[0]);
      if (definition.kind == Kind::function) checker.function(definition);
      if (definition.kind == Kind::kernel) checker.kernel(definition);
    } catch (Refusal& refusal) {
      refusal.note = definition.note;
      throw;
    }
  }
}

/// The library's names start with a number, so they meet neither a file's nor those of their own overloads.
std::string Checker::emitted_name(const Token& name, std::size_t serial) const {
  return globals_.is_library ? fmt::format("{}{}", serial, name.text) : std::string(name.text);
}

void Checker::define(const Token& name, Global meaning) {
  check_name(name);
  if (!meaning.constant && is_core_function(name.text))
    fail(name.at, "'{}' is a built-in function; choose another name", name.text);

  meaning.place = name.at;
  const auto [entry, fresh] = globals_.names.try_emplace(name.text, std::move(meaning));
  const Place earlier = entry->second.place;
  if (!fresh)
    fail(name.at, "'{}' is already defined at {}:{}; there are no overloads", name.text, earlier.file, earlier.line);
}

const Struct& Checker::structure(const DefinitionSyntax& syntax, std::string cpp_namespace) {
  Struct& made = program_.structs.emplace_back();
  made.name = emitted_name(syntax.name, 0);
  made.written_name = syntax.name.text;
  made.cpp_namespace = std::move(cpp_namespace);
  made.built_in = globals_.is_library;

  for (const DeclarationSyntax& declaration : syntax.declarations) {
    for (const DeclaratorSyntax& member : declaration.declarators) {
      const Token& word = member.name;
      check_name(word);
      if (!declaration.qualifier.text.empty() || member.value)
        fail(word.at, "a member is only a type, a name and maybe sizes");
      if (std::ranges::count(made.members, word.text, &kit::Member::name) != 0)
        fail(word.at, "'{}' is already a member of '{}'", word.text, syntax.name.text);
      if (made.members.size() == max_members) fail(word.at, "a struct has at most {} members", max_members);
      made.members.push_back({std::string(word.text), type_of(declaration.type, member.extents)});
    }
  }

  made.lay_out();
  if (made.size > max_variable_bytes) fail(syntax.name.at, "a struct holds at most {} KiB", max_variable_bytes >> 10);
  if (made.depth > max_nesting) fail(syntax.name.at, "structs nest more than {} deep", max_nesting);
  define(syntax.name, {.structure = &made});
  return made;
}

void Checker::constants(const DeclarationSyntax& syntax) {
  for (const DeclaratorSyntax& declarator : syntax.declarators) {
    const Token& name = declarator.name;
    if (!declarator.value) fail(name.at, "constant '{}' needs a value", name.text);
    const Type type = type_of(syntax.type, declarator.extents);
    Expression value = constant_value(name, initialiser(*declarator.value, type));

    if (type.is_array() || type.structure) {
      Variable& table = program_.variables.emplace_back(Variable{std::string(name.text), type, Storage::table});
      table.read_only = true;
      table.value.push_back(std::exchange(value, use_of(table, name.at)));
    }
    define(name, {.constant = std::move(value)});
  }
}

/// Refuses what is not known at build time, and writes each vector out in full.
Expression Checker::constant_value(const Token& name, Expression value) {
  using Kind = Expression::Kind;
  if (value.kind == Kind::variable) return value.variable->value[0];
  if (value.kind != Kind::literal && value.kind != Kind::list && value.kind != Kind::construct)
    fail(value.place,
         "constant '{}' must be finite, and built from literals, operators, casts, braces and other constants",
         name.text);

  for (Expression& part : value.operands) part = constant_value(name, std::move(part));
  if (value.kind != Kind::construct || value.operands.size() == value.type.width) return value;

  const Expression last = value.operands.back();
  if (value.operands.size() == 2) value.operands = std::vector(value.operands[0].operands);
  value.operands.resize(value.type.width, last);
  return value;
}

const Variable& Checker::function_parameter(const DeclarationSyntax& syntax) {
  const DeclaratorSyntax& declarator = syntax.declarators[0];
  const Token& name = declarator.name;
  const std::string_view qualifier = syntax.qualifier.text;
  const Storage storage = syntax.access != Access::plain ? Storage::view
                          : qualifier == "inout"         ? Storage::reference
                          : qualifier == "per_lane"      ? Storage::per_lane
                                                         : Storage::local;
  Variable& made = declare(name, type_of(syntax.type, declarator.extents), storage);
  made.access = syntax.access;
  made.read_only = storage == Storage::view ? syntax.access == Access::read : qualifier == "const";

  if (made.type.is_array() && storage == Storage::view) fail(name.at, "a view has no size of its own");
  if (made.type.is_array() && storage == Storage::local)
    fail(name.at, "an array is passed as `inout`, since not every language copies it");
  if (storage == Storage::per_lane) require_group(syntax.qualifier, true);

  // The library's setters take any place, which no language's references can.
  function_->inlined |= storage == Storage::view || (storage == Storage::reference && globals_.is_library);
  return made;
}

const Function& Checker::function(const DefinitionSyntax& syntax) {
  Function& made = program_.functions.emplace_back();
  function_ = &made;
  made.name = emitted_name(syntax.name, program_.functions.size());
  made.built_in = globals_.is_library;
  made.result = syntax.result.text == "void" ? Type{} : type_of(syntax.result);
  if (!globals_.is_library) define(syntax.name, {.function = &made});

  for (const DeclarationSyntax& parameter : syntax.declarations)
    made.parameters.push_back(&function_parameter(parameter));
  made.body = statements(syntax.body);
  made.body.place = syntax.start;
  if (made.result.scalar != Scalar::none && !always_returns(made.body))
    fail(syntax.body.end, "'{}' can reach its end without returning a value", syntax.name.text);

  run_passes(made, program_);
  return made;
}

const Variable& Checker::kernel_parameter(const DeclarationSyntax& syntax) {
  const DeclaratorSyntax& declarator = syntax.declarators[0];
  const Token& name = declarator.name;
  if (!is_one_of(syntax.qualifier.text, {"", "const"}) || !declarator.extents.empty())
    fail(name.at, "a kernel takes plain values, and In, Out or InOut views");

  const Type type = type_of(syntax.type);
  if (!has_common_layout(type))
    fail(name.at,
         "'{}' is or holds a bool or a three-component vector, whose layout differs between devices; use uint or a "
         "four-component vector",
         describe(type));
  if (syntax.access == Access::plain && !is_flat(type))
    fail(name.at, "struct '{}' holds an array or a struct, whose layout would differ as an argument; pass it in a view",
         describe(type));

  Variable& made = declare(name, type, syntax.access == Access::plain ? Storage::argument : Storage::view);
  made.access = syntax.access;
  made.read_only = syntax.access == Access::plain || syntax.access == Access::read;
  return made;
}

void Checker::kernel(const DefinitionSyntax& syntax) {
  check_name(syntax.name);
  if (std::ranges::count(program_.kernels, syntax.name.text, &Kernel::name) != 0)
    fail(syntax.name.at, "kernel '{}' is already defined", syntax.name.text);
  const std::int64_t lanes = syntax.lanes ? known_integer(*syntax.lanes, "the number of lanes") : 0;
  if (syntax.lanes && (lanes < 1 || lanes > max_lanes))
    fail(syntax.lanes->start, "a group has 1 to {} lanes, not {}", max_lanes, lanes);

  Kernel& made = program_.kernels.emplace_back();
  kernel_ = &made;
  made.name = syntax.name.text;
  made.start = syntax.start;
  made.lanes = static_cast<std::uint32_t>(lanes);
  made.fast_math = syntax.fast_math;

  for (const DeclarationSyntax& parameter : syntax.declarations)
    made.parameters.push_back(&kernel_parameter(parameter));
  made.body = statements(syntax.body);

  run_passes(made, program_);
  made.needs = kit::needs_of(made);
}

}  // namespace gimbal::kernelc
