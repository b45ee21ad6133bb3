// The half of the Emitter that writes statements and definitions.
#include <fmt/format.h>
#include <gimbal/backend_kit/emitter.hpp>

#include <utility>

namespace gimbal::kit {

std::string Emitter::definitions(const Needs& needs) {
  place_ = {};
  for (const Struct* structure : needs.structs) write_struct(*structure);
  for (const Variable* table : needs.tables) write_table(*table);
  for (const Function* function : needs.functions) write_function(*function);
  return std::exchange(text_, {}) + '\n';
}

std::string Emitter::text_of(const Statement& statement) {
  place_ = {};
  write(statement);
  return std::exchange(text_, {}) + '\n';
}

void Emitter::write(std::string_view text) { text_ += text; }

std::string Emitter::line_directive(const Place& place) {
  return fmt::format("#line {} {}", place.line, string_literal(place.file));
}

void Emitter::move_to(const Place& place) {
  constexpr std::uint32_t most_blank_lines = 3;
  if (place.file.empty()) return;
  if (place.file == place_.file && place.line >= place_.line && place.line - place_.line <= most_blank_lines)
    text_.append(place.line - place_.line, '\n').append(" ");
  else
    text_ += fmt::format("\n{}\n", line_directive(place));
  place_ = place;
}

// A pragma must be followed by its loop, so the line number is set before it.
void Emitter::write_directive(std::string_view text, const Place& place) {
  text_ += fmt::format("\n{}\n{}\n", line_directive({place.file, std::max(place.line, 2U) - 1}), text);
  place_ = place;
}

void Emitter::write(const Statement& statement) {
  using Kind = Statement::Kind;
  move_to(statement.place);
  const auto first_value = [&] { return value(statement.values[0]); };

  // clang-format off
  switch (statement.kind) {
    case Kind::block: return write_block(statement);
    case Kind::declare: return write_declaration(statement);
    case Kind::evaluate: return write(first_value() + ";");
    case Kind::if_: return write_if(statement);
    case Kind::label: return write(statement.values.empty() ? "default:" : fmt::format("case {}:", first_value()));
    case Kind::for_: return write_for(statement);
    case Kind::break_: return write("break;");
    case Kind::continue_: return write("continue;");
    case Kind::return_: return write_return(statement);
    case Kind::lanes: return write_lanes(statement);
    case Kind::print: return write_print(statement);
    // clang-format on
    case Kind::switch_:
      write(fmt::format("switch ({}) ", first_value()));
      return write_block(statement);
    case Kind::do_:
      write("do ");
      write_block(statement.body[0]);
      return write(fmt::format(" while ({});", first_value()));
  }
}

void Emitter::write_block(const Statement& block) {
  write("{");
  for (const Statement& statement : block.body) write(statement);
  write(" }");
}

void Emitter::write_if(const Statement& branches) {
  for (std::size_t i = 0; i < branches.body.size(); ++i) {
    if (i > 0) write(" else ");
    if (i < branches.values.size()) {
      move_to(branches.values[i].place);
      write(fmt::format("if ({}) ", value(branches.values[i])));
    }
    write_block(branches.body[i]);
  }
}

void Emitter::write_for(const Statement& loop) {
  if (loop.unroll) write_unroll(loop);
  write("for (");

  // No directive can stand within the header, so the first statement takes the loop's line.
  const std::vector<Statement>& start = loop.body[0].body;
  if (start.empty())
    write(";");
  else if (start[0].kind == Statement::Kind::declare)
    write_declaration(start[0]);
  else
    write(value(start[0].values[0]) + ";");

  write(fmt::format(" {}; ", value(loop.values[0])));
  write(fmt::format("{}) ", loop.values.size() > 1 ? value(loop.values[1]) : ""));
  write_block(loop.body[1]);
}

void Emitter::write_unroll(const Statement& loop) { write_directive("#pragma unroll", loop.place); }

// A label needs a statement after it.
void Emitter::write_print(const Statement& /*print*/) { write(";"); }

void Emitter::write_return(const Statement& jump) {
  write(jump.values.empty() ? "return;" : fmt::format("return {};", value(jump.values[0])));
}

void Emitter::write_lanes(const Statement& block) {
  write("{ ");
  if (block.before != Barrier::none) write(barrier(block.before));
  write_block(block);
  if (block.after != Barrier::none) write(barrier(block.after));
  write(" }");
}

std::string Emitter::declarator(const Variable& variable) {
  const std::string name = name_of(variable);
  return fmt::format("{} {}{}", type_name(variable.type),
                     variable.storage == Storage::reference ? fmt::format("(&{})", name) : name,
                     variable.type.extents_text());
}

// With no `const`, which some languages allow only on what is known at build time.
void Emitter::write_declaration(const Statement& declaration) {
  if (declaration.variable->storage == Storage::shared) return;
  write(declarator(*declaration.variable));
  write(declaration.values.empty() ? ";" : fmt::format(" = {};", value(declaration.values[0])));
}

void Emitter::write_struct(const Struct& structure) {
  write(fmt::format("struct {} {{", type_name({Scalar::structure, 1, &structure})));
  for (const Member& member : structure.members)
    write(fmt::format(" {} {}{};", type_name(member.type), name_of(member), member.type.extents_text()));
  write(" };\n");
}

void Emitter::write_table(const Variable& table) {
  write(fmt::format("const {} = {};\n", declarator(table), value(table.value[0])));
}

std::string Emitter::function_prefix() { return "inline "; }
void Emitter::write_function_body(const Function& function) { write_block(function.body); }

void Emitter::write_function(const Function& function) {
  std::string parameters;
  for (const Variable* parameter : function.parameters)
    parameters.append(parameters.empty() ? "" : ", ").append(declarator(*parameter));

  move_to(function.body.place);
  write(fmt::format("{}{} {}({}) ", function_prefix(), type_name(function.result), name_of(function), parameters));
  write_function_body(function);
}

std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') out += '\\';
    if (letter == '\n') {
      out += "\\n";
    } else if (letter < ' ' || letter > '~' || letter == '?') {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else {
      out += letter;
    }
  }
  return out + '"';
}

}  // namespace gimbal::kit
