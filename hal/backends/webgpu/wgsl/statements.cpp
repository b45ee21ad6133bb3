// The part of the Writer that writes statements.
#include "writer.hpp"

namespace gimbal::wgsl {

void Writer::write(const Statement& statement) {
  using Is = Statement::Kind;
  const Variable* variable = statement.variable;

  // clang-format off
  switch (statement.kind) {
    case Is::block: return write_block(statement);
    case Is::evaluate: return write_effect(statement.values[0]);
    case Is::if_: return write_if(statement, 0);
    case Is::switch_: return write_switch(statement);
    case Is::for_: return write_for(statement);
    case Is::break_: return line("break;");
    case Is::continue_: return line("continue;");
    case Is::return_: return line("return {};", statement.values.empty() ? "" : value(statement.values[0]));
    case Is::label: case Is::print: return;
    // clang-format on
    case Is::declare:
      if (variable->storage == kit::Storage::shared) return;
      if (statement.values.empty()) return line("var {}: {};", name_of(*variable), type_name(variable->type));
      return line("var {} = {};", name_of(*variable), value(statement.values[0]));
    case Is::do_:
      line("loop {{");
      write_block(statement.body[0]);
      line("continuing {{");
      return line("break if !{};\n}}\n}}", condition(statement.values[0]));
    case Is::lanes:
      write_barrier(statement.before);
      between_blocks_ = false;
      write_block(statement);
      between_blocks_ = true;
      return write_barrier(statement.after);
  }
}

void Writer::write_block(const Statement& block) {
  line("{{");
  for (const Statement& statement : block.body) write(statement);
  line("}}");
}

void Writer::write_effect(const Expression& expression) {
  if (expression.kind == Expression::Kind::assign || expression.text == "++" || expression.text == "--") {
    change(expression, false);
  } else if (expression.kind == Expression::Kind::sequence) {
    for (const Expression& each : expression.operands) write_effect(each);
  } else if (has_effects(expression)) {
    value(expression);
  }
}

void Writer::write_barrier(kit::Barrier kind) {
  if (kind == kit::Barrier::views) line("storageBarrier();");
  if (kind != kit::Barrier::none) line("workgroupBarrier();");
}

// A barrier may stand only in branches that all lanes provably take together.
std::string Writer::condition(const Expression& expression) {
  std::string text = value(expression);
  if (!between_blocks_ || !depends_on(expression, unproven_)) return text;
  return fmt::format("{}(k_agree(k_lane, u32({})))", type_name(expression.type), text);
}

void Writer::write_if(const Statement& branches, std::size_t first) {
  line("if {}", condition(branches.values[first]));
  write_block(branches.body[first]);

  for (std::size_t next = first + 1; next < branches.body.size(); ++next) {
    line("else");
    if (next == branches.values.size()) return write_block(branches.body[next]);

    // A test that needs statements of its own cannot follow an `else` directly.
    std::string test;
    if (!captured([&] { test = condition(branches.values[next]); }).empty()) {
      line("{{");
      write_if(branches, next);
      return line("}}");
    }
    line("if {}", test);
    write_block(branches.body[next]);
  }
}

void Writer::write_for(const Statement& loop) {
  // WGSL has no way to ask for unrolling.
  constexpr std::size_t most_copies = 1024;
  const auto turns = loop.unroll ? known_turns(loop) : std::nullopt;
  if (turns && copies_ * turns->size() <= most_copies) {
    const Variable& counter = *loop.body[0].body[0].variable;
    const std::size_t outer = std::exchange(copies_, copies_ * turns->size());
    for (const std::int64_t turn : *turns) {
      line("{{\nlet {} = {};", name_of(counter), literal(counter.type, {turn}));
      for (const Statement& statement : loop.body[1].body) write(statement);
      line("}}");
    }
    copies_ = outer;
    return;
  }

  line("{{");
  for (const Statement& start : loop.body[0].body) write(start);
  line("loop {{");
  line("if !{} {{ break; }}", condition(loop.values[0]));
  write_block(loop.body[1]);
  line("continuing {{");
  if (loop.values.size() > 1) write_effect(loop.values[1]);
  line("}}\n}}\n}}");
}

// A case that falls through gets a copy of what follows it. Its variables are declared before the switch.
void Writer::write_switch(const Statement& cases) {
  using Is = Statement::Kind;
  line("{{");
  for (const Statement& each : cases.body)
    if (each.kind == Is::declare) line("var {}: {};", name_of(*each.variable), type_name(each.variable->type));
  line("switch {} {{", condition(cases.values[0]));

  std::string selectors;
  bool has_default = false;
  for (auto label = cases.body.begin(); label != cases.body.end(); ++label) {
    if (label->kind != Is::label) continue;
    has_default = has_default || label->values.empty();
    selectors += label->values.empty() ? "default, " : literal(cases.values[0].type, label->values[0].number) + ", ";
    if (label + 1 != cases.body.end() && label[1].kind == Is::label) continue;

    line("case {}{{", std::exchange(selectors, {}));
    for (const Statement& each : std::span(label + 1, cases.body.end())) {
      if (each.kind != Is::declare) write(each);
      if (each.kind == Is::declare && !each.values.empty())
        line("{} = {};", name_of(*each.variable), value(each.values[0]));
      if (each.kind == Is::break_ || each.kind == Is::continue_ || each.kind == Is::return_) break;
    }
    line("}}");
  }
  line("{}}}\n}}", has_default ? "" : "default {}\n");
}

}  // namespace gimbal::wgsl
