#include "walker.hpp"

#include <algorithm>

namespace walker {

void Walker::run(Word index) {
  for (const Variable* table : kernel_.needs.tables)
    if (!places_.contains(table)) declare(*table, value(table->value[0]));

  index_ = index;
  run(kernel_.body);
}

void Walker::declare(const Variable& variable, const Words& value) {
  Words& words = storage_[&variable] = value;
  words.resize(words_in(variable.type) * (variable.storage == Storage::per_lane ? kernel_.lanes : 1));
  places_[&variable] = words.data();
}

Walker::Flow Walker::run(std::span<const Statement> statements) {
  for (const Statement& statement : statements)
    if (const Flow flow = run(statement); flow != Flow::next) return flow;
  return Flow::next;
}

Walker::Flow Walker::run_switch(const Statement& statement) {
  const Words chosen = value(statement.values[0]);
  const auto& body = statement.body;
  auto start = std::ranges::find_if(body, [&](const Statement& each) {
    return each.kind == Statement::Kind::label && !each.values.empty() && value(each.values[0]) == chosen;
  });
  if (start == body.end())
    start = std::ranges::find_if(
        body, [](const Statement& each) { return each.kind == Statement::Kind::label && each.values.empty(); });

  const Flow flow = run({start, body.end()});
  return flow == Flow::broke ? Flow::next : flow;
}

Walker::Flow Walker::run_loop(const Statement& loop) {
  if (loop.kind == Statement::Kind::for_) run(loop.body[0]);

  for (bool untested = loop.kind == Statement::Kind::do_; untested || holds(loop.values[0]); untested = false) {
    const Flow flow = run(loop.body.back());
    if (flow == Flow::returned) return flow;
    if (flow == Flow::broke) break;
    if (loop.values.size() > 1) value(loop.values[1]);
  }
  return Flow::next;
}

Walker::Flow Walker::run(const Statement& statement) {
  const auto& values = statement.values;
  switch (statement.kind) {
    case Statement::Kind::block:
      return run(statement.body);
    case Statement::Kind::switch_:
      return run_switch(statement);
    case Statement::Kind::for_:
    case Statement::Kind::do_:
      return run_loop(statement);
    case Statement::Kind::break_:
      return Flow::broke;
    case Statement::Kind::continue_:
      return Flow::continued;
    case Statement::Kind::return_:
      result_ = values.empty() ? Words{} : value(values[0]);
      return Flow::returned;
    case Statement::Kind::if_:
      for (std::size_t i = 0; i < statement.body.size(); ++i)
        if (i == values.size() || holds(values[i])) return run(statement.body[i]);
      break;
    case Statement::Kind::declare:
      declare(*statement.variable, values.empty() ? Words{} : value(values[0]));
      break;
    case Statement::Kind::evaluate:
      value(values[0]);
      break;
    case Statement::Kind::lanes:
      // One lane after another meets every barrier.
      for (lane_ = 0; lane_ < kernel_.lanes; ++lane_) run(statement.body);
      break;
    case Statement::Kind::label:
    case Statement::Kind::print:
      break;
  }
  return Flow::next;
}

}  // namespace walker
