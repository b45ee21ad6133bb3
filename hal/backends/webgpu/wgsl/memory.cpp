// The part of the Writer that reads and writes places, atomically or not.
#include "writer.hpp"

#include <algorithm>

namespace gimbal::wgsl {
namespace {

/// One element, member or component of a value.
struct Part {
  Type type;
  std::uint64_t offset;
  std::string suffix;  ///< Selects it from the value.
};

/// None for a scalar.
std::vector<Part> parts_of(const Type& type) {
  std::vector<Part> parts;
  if (type.is_array()) {
    Type element = type;
    element.extents.erase(element.extents.begin());
    for (std::uint32_t i = 0; i < type.extents[0]; ++i)
      parts.push_back({element, i * element.size(), fmt::format("[{}]", i)});
  } else if (type.structure) {
    for (const kit::Member& member : type.structure->members)
      parts.push_back({member.type, member.offset, ".m_" + member.name});
  } else if (type.is_vector()) {
    for (std::uint64_t i = 0; i < type.width; ++i) parts.push_back({{type.scalar}, 4 * i, {'.', "xyzw"[i]}});
  }
  return parts;
}

}  // namespace

Writer::Location Writer::locate(const Expression& place, bool twice) {
  if (const Variable* variable = place.variable) {
    if (atomic_words_.contains(variable) || read_through_.contains(variable)) return {"0u", variable};
    return {variable->storage == kit::Storage::reference ? fmt::format("(*{})", name_of(*variable))
                                                         : name_of(*variable)};
  }
  if (place.kind != Expression::Kind::member && place.kind != Expression::Kind::subscript) return {pin(value(place))};

  const Expression& whole = place.operands[0];
  if (place.kind == Expression::Kind::member) {
    const Location outer = locate(whole, twice);
    const std::vector<Part> parts = parts_of(whole.type);
    const Part& part = *std::ranges::find(parts, (whole.type.structure ? ".m_" : ".") + place.text, &Part::suffix);
    return {outer.text + (outer.words ? fmt::format(" + {}u", part.offset / 4) : part.suffix), outer.words};
  }

  const Expression& subscript = place.operands[1];
  const Location outer = locate(whole, twice || has_effects(subscript));
  std::string index = value(subscript);
  const bool is_view = whole.variable && whole.variable->storage == kit::Storage::view;
  if ((is_view || outer.words) && !subscript.type.is(Scalar::uint32)) index = fmt::format("u32({})", index);
  if (is_view)
    index = fmt::format("({}_skip + {})", name_of(*whole.variable), index);  // It is bound from a little early.
  if (twice && subscript.kind != Expression::Kind::literal) index = pin(index);

  if (outer.words) return {fmt::format("{} + {} * {}u", outer.text, index, place.type.size() / 4), outer.words};
  return {fmt::format("{}[{}]", outer.text, index)};
}

std::string Writer::word_of(const Location& location, std::uint64_t offset) {
  return fmt::format("&{}[{} + {}u]", name_of(*location.words), location.text, offset / 4);
}

std::string Writer::from_words(const Type& type, const WordAt& word, std::uint64_t offset) {
  std::string parts;
  for (const Part& part : parts_of(type)) parts += from_words(part.type, word, offset + part.offset) + ", ";
  if (parts.empty()) return fmt::format("bitcast<{}>({})", type_name(type), word(offset));
  return fmt::format("{}({})", type_name(type), parts);
}

std::string Writer::load(const Location& location, const Type& type) {
  if (!location.words) return location.text;
  if (const auto other = read_through_.find(location.words); other != read_through_.end()) {
    const std::string first = pin(location.text);
    return from_words(type, [&](std::uint64_t offset) {
      return fmt::format("{0}[({1} + {2}u) / 4u][({1} + {2}u) % 4u]", name_of(*other->second), first, offset / 4);
    });
  }
  return from_words(type,
                    [&](std::uint64_t offset) { return fmt::format("atomicLoad({})", word_of(location, offset)); });
}

void Writer::store(const Location& location, const Type& type, const std::string& text) {
  if (!location.words) return line("{} = {};", location.text, text);
  const std::vector<Part> parts = parts_of(type);
  if (parts.empty())
    return line("atomicStore({}, bitcast<{}>({}));", word_of(location), type_name({atomic_words_[location.words]}),
                text);

  const std::string whole = pin(text);
  const std::string first = pin(location.text);
  for (const Part& part : parts)
    store({fmt::format("{} + {}u", first, part.offset / 4), location.words}, part.type, whole + part.suffix);
}

std::string Writer::atomic(const Expression& call) {
  const Location location = locate(call.operands[0], true);
  const std::string pointer = word_of(location);
  const Scalar scalar = atomic_words_[location.words];
  const std::string word = type_name({scalar}), type = type_name(call.type);
  std::vector<std::string> given = values(std::span(call.operands).subspan(1));
  for (std::string& each : given) each = pin(fmt::format("bitcast<{}>({})", word, each));

  std::string name = call.text.substr(std::string_view("atomic_").size());
  const std::string old = fmt::format("k{}", temporaries_++);
  if (name == "compare_exchange") {
    // WGSL's may fail for no reason.
    line(
        "var {0}: {1};\nloop {{\nlet tried = atomicCompareExchangeWeak({2}, {3}, {4});\n{0} = tried.old_value;\n"
        "if tried.exchanged || {0} != {3} {{ break; }}\n}}",
        old, word, pointer, given[0], given[1]);
  } else if ((name == "min" || name == "max") && scalar != call.type.scalar) {
    line(
        "var {0} = atomicLoad({1});\nloop {{\nlet wanted = bitcast<{2}>({3}(bitcast<{4}>({0}), bitcast<{4}>({5})));\n"
        "let tried = atomicCompareExchangeWeak({1}, {0}, wanted);\nif tried.exchanged {{ break; }}\n"
        "{0} = tried.old_value;\n}}",
        old, pointer, word, name, type, given[0]);
  } else {
    name[0] = static_cast<char>(name[0] - 'a' + 'A');
    line("let {} = atomic{}({}, {});", old, name, pointer, given[0]);
  }
  return fmt::format("bitcast<{}>({})", type, old);
}

std::string Writer::collective(const Expression& call) {
  const Location location = locate(call.operands[0], true);
  const bool ranks = call.text == "group_rank";
  const std::string totals = pin(fmt::format("k_{}_{}(k_lane, {})", call.text, type_name(call.type),
                                             ranks ? fmt::format("u32({} != 0u)", location.text) : location.text));
  if (ranks || call.text == "group_scan") store(location, call.type, totals + ".y");
  return totals + ".x";
}

}  // namespace gimbal::wgsl
