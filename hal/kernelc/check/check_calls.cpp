// Calls of functions that are written in the kernel language: a file's own, and the library's.
#include "checker.hpp"

#include <algorithm>

namespace gimbal::kernelc {
namespace {

bool same(const Expression& a, const Expression& b) {
  return a.kind == b.kind && a.text == b.text && a.variable == b.variable && a.function == b.function &&
         a.number.integer == b.number.integer && std::ranges::equal(a.operands, b.operands, same);
}

/// The library's signatures name only types that need no looking up.
bool takes(const DefinitionSyntax& function, const std::vector<Expression>& arguments) {
  return std::ranges::equal(function.declarations, arguments,
                            [](const DeclarationSyntax& parameter, const Expression& argument) {
                              if (argument.type.structure) return is_built_in(argument.type, parameter.type.text);
                              if (describe(argument.type) == parameter.type.text) return true;
                              Expression copy = argument;
                              return parameter.type.text == "float" && convert_literal(copy, Scalar::float32);
                            });
}

bool takes_only_floats(const DefinitionSyntax* function) {
  return std::ranges::all_of(function->declarations,
                             [](const DeclarationSyntax& each) { return each.type.text == "float"; });
}

}  // namespace

void require_count(const Token& name, std::size_t wanted, std::size_t given) {
  if (given != wanted)
    fail(name.at, "'{}' takes {} argument{}, not {}", name.text, wanted, wanted == 1 ? "" : "s", given);
}

Checker::Arguments Checker::values(const ExpressionSyntax& call) {
  Arguments arguments;
  for (const ExpressionSyntax& operand : call.operands) arguments.push_back(value(operand));
  return arguments;
}

// Functions and variables are looked up apart, so `float step = step(a, b)` means what it says.
Expression Checker::call(const ExpressionSyntax& syntax) {
  const Token& name = syntax.token;
  if (std::optional<Expression> core = core_call(syntax)) return *std::move(core);

  if (const Global* own = find_global(name.text); own && own->function) {
    if (own->function == function_) fail(name.at, "'{}' calls itself, and there is no recursion", name.text);
    Arguments arguments;
    for (const ExpressionSyntax& operand : syntax.operands) arguments.push_back(expression(operand));
    return call_function(*own->function, name, std::move(arguments));
  }

  if (name.text == "print") fail(name.at, "'print' is a statement of its own");
  const std::optional<Type> type = find_type(name.text);
  if (type && struct_of(*type)->built_in) return call_library(name, fmt::format("_make_{}", name.text), values(syntax));
  if ((name.text.starts_with('_') && !globals_.is_library) || library_.overloads(name.text).empty())
    fail(name.at, "'{}' is not a built-in function, nor one defined before this line", name.text);
  return call_library(name, name.text, values(syntax));
}

void Checker::pass(const Variable& parameter, const Function& function, const Token& name, Expression& argument) {
  const std::string what = fmt::format("argument '{}' of '{}'", parameter.name, name.text);
  if (parameter.storage == Storage::local) {
    require_value(argument);
    return require(argument, parameter.type, what);
  }

  const Variable* root = kit::root_of(argument);
  if (parameter.storage == Storage::view) {
    const bool is_row = root && argument.type.extents.size() == 1 && root->storage != Storage::view;
    Type element = argument.type;
    element.extents.clear();
    if ((!is_view(argument) && !is_row) || element != parameter.type)
      fail(argument.place, "{} must be a view or an array of {}", what, describe(parameter.type));
    if (root->access == Access::write && parameter.access != Access::write)
      fail(argument.place, "'{}' is an Out view, which is never read; make it InOut", root->name);
    if (parameter.access != Access::read) note_change(argument);
    return;
  }

  if (is_view(argument)) require_value(argument);
  if (argument.type != parameter.type)
    fail(argument.place, "{} must be {}, not {}", what, describe(parameter.type), describe(argument.type));
  note_change(argument);
  if (function.built_in) return;

  const bool is_component = argument.kind == Expression::Kind::member && argument.operands[0].type.is_vector();
  if (parameter.storage == Storage::per_lane && (root->storage != Storage::per_lane || is_component))
    fail(argument.place, "{} must be a `per_lane` variable", what);
  if (root->storage == Storage::view || root->storage == Storage::shared || is_component)
    fail(argument.place,
         "an `inout` argument of '{}' is a local variable, not a view's element, shared memory or a vector's component",
         name.text);
}

Expression Checker::call_function(const Function& function, const Token& name, Arguments arguments) {
  require_count(name, function.parameters.size(), arguments.size());
  if (function.needs_group) require_group(name, function.has_blocks);
  if (function.has_blocks && in_block_)
    fail(name.at, "'{}' works on all lanes, so it is called between the blocks", name.text);

  std::vector<const Expression*> references;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    pass(*function.parameters[i], function, name, arguments[i]);
    if (function.parameters[i]->storage != Storage::reference) continue;
    if (std::ranges::any_of(references, [&](const Expression* other) { return same(*other, arguments[i]); }))
      fail(arguments[i].place, "one variable cannot be two `inout` arguments, since some devices copy them");
    references.push_back(&arguments[i]);
  }

  return {.kind = Expression::Kind::call,
          .type = function.result,
          .place = name.at,
          .operands = std::move(arguments),
          .function = &function};
}

/// `name` is what the source has, such as an operator, and `function` what the library calls it.
Expression Checker::call_library(const Token& name, std::string_view function, Arguments arguments) {
  const std::vector<const DefinitionSyntax*> overloads = library_.overloads(function);
  for (const DefinitionSyntax* overload : overloads)
    if (takes(*overload, arguments)) return call_function(library_.checked(*overload), name, std::move(arguments));

  const auto vector = std::ranges::find_if(arguments, [](const Expression& each) { return each.type.is_vector(); });
  if (vector != arguments.end() && vector->type.is_real() && overloads.size() == 1 && takes_only_floats(overloads[0]) &&
      name.text == function) {
    require_count(name, overloads[0]->declarations.size(), arguments.size());
    const Type type = vector->type;
    return on_each_component(name, type, std::move(arguments));
  }

  std::string given;
  for (const Expression& argument : arguments) given += (given.empty() ? "" : " and ") + describe(argument.type);
  fail(name.at, "'{}' does not take {}", name.text, given.empty() ? "nothing" : given);
}

Expression Checker::call_generated(const std::string& text, const Token& at, Arguments arguments) {
  return call_function(library_.generated(text), at, std::move(arguments));
}

/// A function of floats on vectors. An argument that is a scalar serves for every component.
Expression Checker::on_each_component(const Token& name, const Type& vector, Arguments arguments) {
  std::string parameters;
  std::string calls;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    require(arguments[i], arguments[i].type.is_vector() ? vector : Type{vector.scalar},
            fmt::format("this argument of '{}'", name.text));
    parameters += fmt::format("{}{} a{}", i > 0 ? ", " : "", arguments[i].type.name(), i);
  }

  for (std::uint32_t component = 0; component < vector.width; ++component) {
    calls += fmt::format("{}{}(", component > 0 ? ", " : "", name.text);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      calls += fmt::format("{}a{}{}", i > 0 ? ", " : "", i,
                           arguments[i].type.is_vector() ? fmt::format("[{}]", component) : "");
    calls += ")";
  }
  return call_generated(fmt::format("{0} each({1}) {{ return {0}({2}); }}", vector.name(), parameters, calls), name,
                        std::move(arguments));
}

}  // namespace gimbal::kernelc
