// Names, scopes, types and variables.
#include "checker.hpp"
#include "reserved_words.hpp"

namespace gimbal::kernelc {

void Checker::check_name(const Token& name) const {
  constexpr std::size_t max_name = 200;
  if (globals_.is_library) return;
  if (name.text.size() > max_name) fail(name.at, "a name has at most {} letters", max_name);
  if (name.text.starts_with('_') || name.text.find("__") != std::string_view::npos)
    fail(name.at, "'{}' is reserved, like every name that starts with '_' or holds '__'", name.text);

  const bool own =
      core_type(name.text) ||
      is_one_of(name.text, {"kernel", "lanes", "lane", "group", "group_count", "item", "item_count", "shared",
                            "per_lane", "inout", "unroll", "fast_math", "variant", "In", "Out", "InOut"});
  const std::string_view language = own ? "the kernel language" : kit::language_reserving(name.text);
  if (!language.empty()) fail(name.at, "'{}' is a reserved word in {}; choose another name", name.text, language);
}

const Variable* Checker::find_variable(std::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
    if (const auto found = scope->find(name); found != scope->end()) return found->second;
  return nullptr;
}

const Global* Checker::find_global(std::string_view name) const {
  const auto found = globals_.names.find(name);
  return found == globals_.names.end() ? nullptr : &found->second;
}

Variable& Checker::declare(const Token& name, Type type, Storage storage) {
  check_name(name);
  if (const Global* outer = find_global(name.text); outer && outer->structure)
    fail(name.at, "'{}' is the name of a struct", name.text);

  Variable& made = program_.variables.emplace_back(Variable{std::string(name.text), std::move(type), storage});
  if (!scopes_.back().try_emplace(name.text, &made).second)
    fail(name.at, "'{}' is already declared in this scope", name.text);
  return made;
}

std::optional<Type> Checker::find_type(std::string_view name) {
  if (std::optional<Type> type = core_type(name)) return type;
  const Global* global = find_global(name);
  const Struct* structure = global ? global->structure : library_.find_struct(name);
  return structure ? std::optional(Type{Scalar::structure, 1, structure}) : std::nullopt;
}

Type Checker::type_of(const Token& name, const std::vector<ExpressionSyntax>& extents) {
  constexpr std::size_t max_dimensions = 8;
  if (name.text == "half")
    fail(name.at, "halves come as half2 and half4, since not every device can store 16 bits alone");
  std::optional<Type> type = find_type(name.text);
  if (!type || type->scalar == Scalar::none) fail(name.at, "expected the type of a value, not '{}'", name.text);

  for (const ExpressionSyntax& size : extents) {
    const std::int64_t extent = known_integer(size, "an array's size");
    if (extent < 1) fail(size.start, "an array has at least one element, not {}", extent);
    type->extents.push_back(static_cast<std::uint32_t>(extent));
    if (type->extents.size() > max_dimensions) fail(size.start, "an array has at most {} dimensions", max_dimensions);
    if (type->size() > max_variable_bytes) fail(size.start, "an array holds at most {} KiB", max_variable_bytes >> 10);
  }
  return *type;
}

std::int64_t Checker::known_integer(const ExpressionSyntax& syntax, std::string_view what) {
  const Expression expression = value(syntax);
  const std::optional<Number> known = evaluate(expression);
  if (!known || !(is_index(expression.type) || expression.type.is(Scalar::boolean)))
    fail(syntax.start, "{} must be an int or uint that is known at build time", what);
  return known->integer;
}

Expression Checker::initialiser(const ExpressionSyntax& syntax, const Type& type) {
  if (syntax.kind != ExpressionSyntax::Kind::list) return value(syntax, type, "the initial value");
  if (!type.is_array() && !type.structure)
    fail(syntax.start, "braces are for arrays and structs; write {}(...)", type.name());

  // A matrix lists its columns, without the braces of the array that holds them.
  if (is_matrix(type))
    return make(Expression::Kind::list, type, syntax.start, "", initialiser(syntax, type.structure->members[0].type));

  Type element = type;
  if (type.is_array()) element.extents.erase(element.extents.begin());
  const std::size_t count = type.is_array() ? type.extents[0] : type.structure->members.size();
  if (syntax.operands.size() != count)
    fail(syntax.start, "{} needs all {} of its values, not {}", describe(type), count, syntax.operands.size());

  Expression list = make(Expression::Kind::list, type, syntax.start, "");
  for (std::size_t i = 0; i < count; ++i)
    list.operands.push_back(
        initialiser(syntax.operands[i], type.is_array() ? element : type.structure->members[i].type));
  return list;
}

/// For a word that only a kernel with lanes has. A function may use it too, and can then be called only from one.
void Checker::require_group(const Token& word, bool between_blocks) {
  if (kernel_ ? kernel_->lanes == 0 : function_ == nullptr)
    fail(word.at, "`{}` needs a kernel with lanes, such as kernel(256)", word.text);
  if (!function_) return;
  function_->inlined = function_->needs_group = true;
  function_->has_blocks |= between_blocks;
}

void Checker::check_group_declaration(const DeclarationSyntax& syntax) {
  const Token& word = syntax.qualifier;
  require_group(word, true);
  if (in_block_) fail(word.at, "`{}` variables are declared outside the `lanes` blocks", word.text);
  for (const DeclaratorSyntax& declarator : syntax.declarators)
    if (declarator.value) fail(declarator.name.at, "a `{}` variable has no initialiser; set it in a block", word.text);
  if (word.text != "shared") return;

  if (!kernel_ || scopes_.size() > 1) fail(word.at, "`shared` variables are declared at the top level of the kernel");
  if (!has_common_layout(type_of(syntax.type)))
    fail(word.at, "shared memory cannot hold a bool or a three-component vector, whose layout differs between devices");
}

void Checker::declaration(const DeclarationSyntax& syntax, std::vector<Statement>& into, bool whole_statement) {
  const std::string_view qualifier = syntax.qualifier.text;
  const Storage storage = qualifier == "shared"     ? Storage::shared
                          : qualifier == "per_lane" ? Storage::per_lane
                                                    : Storage::local;
  if (storage != Storage::local) check_group_declaration(syntax);

  for (const DeclaratorSyntax& declarator : syntax.declarators) {
    const Token& name = declarator.name;
    Variable& variable = declare(name, type_of(syntax.type, declarator.extents), storage);
    variable.read_only = qualifier == "const";
    if (variable.read_only && !declarator.value) fail(name.at, "constant '{}' needs a value", name.text);
    if (storage == Storage::shared) kernel_->shared.push_back(&variable);

    Statement made{.kind = Statement::Kind::declare, .place = name.at, .variable = &variable};
    if (declarator.value) {
      being_initialised_ = &variable;
      if (whole_statement) whole_value_ = &*declarator.value;
      made.values.push_back(initialiser(*declarator.value, variable.type));
      being_initialised_ = nullptr;
    }
    if (const auto known = variable.read_only ? evaluate(made.values[0]) : std::nullopt)
      variable.value.push_back(literal_of(variable.type, *known, name.at));
    into.push_back(std::move(made));
  }
}

}  // namespace gimbal::kernelc
