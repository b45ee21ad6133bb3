#include "parser.hpp"
#include "reserved_words.hpp"

#include <algorithm>

namespace gimbal::kernelc {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

void check_name(const Token& name) {
  constexpr std::size_t max_name = 200;
  if (name.text.size() > max_name) fail(name.at, "a name has at most {} letters", max_name);
  if (name.text.starts_with('_') || name.text.find("__") != std::string_view::npos)
    fail(name.at, "'{}' is reserved, like every name that starts with '_' or holds '__'", name.text);
  const bool own =
      built_in_type(name.text) ||
      is_one_of(name.text, {"kernel", "lanes", "lane", "group", "group_count", "item", "item_count", "shared",
                            "per_lane", "inout", "unroll", "fast_math", "variant", "In", "Out", "InOut"});
  const std::string_view language = own ? "the kernel language" : hal::backend::language_reserving(name.text);
  if (!language.empty()) fail(name.at, "'{}' is a reserved word in {}; choose another name", name.text, language);
}

Parser::Deeper::Deeper(Parser& parser) : depth_(parser.depth_) {
  if (depth_ >= max_nesting) fail(parser.code_.peek().at, "the code nests more than {} deep", max_nesting);
  ++depth_;
}

Symbol* Parser::find(std::string_view name) {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
    if (const auto found = scope->find(name); found != scope->end()) return &found->second;
  const auto found = program_.symbols.find(name);
  return found == program_.symbols.end() ? nullptr : &found->second;
}

Symbol& Parser::declare(const Token& name, Symbol::Kind kind, Type type) {
  if (const Symbol* outer = find(name.text); outer && outer->kind == Symbol::Kind::structure)
    fail(name.at, "'{}' is the name of a struct", name.text);
  const auto [entry, fresh] = scopes_.back().try_emplace(name.text, Symbol{kind, name.text, std::move(type)});
  if (!fresh) fail(name.at, "'{}' is already declared in this scope", name.text);
  entry->second.in_block = block_.has_value();
  return entry->second;
}

void Parser::use_helper(const Symbol& symbol) {
  const Definition& helper = program_.helpers[symbol.index];
  definition_->uses.insert(symbol.index);
  definition_->uses_doubles |= helper.uses_doubles;
  definition_->uses_int64 |= helper.uses_int64;
  if (helper.uses_arrays) forbid_vectorising();
}

void Parser::note_type(const Type& type) {
  definition_->uses_doubles |= type.base == Base::float64;
  definition_->uses_int64 |= type.base == Base::int64 || type.base == Base::uint64;
}

bool Parser::starts_type(std::size_t ahead) {
  const std::string_view word = code_.peek(ahead).text;
  const Symbol* symbol = find(word);
  return built_in_type(word) || (symbol && symbol->kind == Symbol::Kind::structure);
}

Type Parser::type() {
  if (!starts_type()) code_.unexpected("a type");
  const std::string_view word = code_.next().text;
  if (const std::optional<Type> type = built_in_type(word)) {
    note_type(*type);
    if (type->is(Base::int64) || type->is(Base::uint64))
      code_.replace(code_.last(), spelled(std::string(word), type->cpp_name()));
    return *type;
  }
  const Symbol& symbol = *find(word);
  use_helper(symbol);
  code_.wrap(code_.last(), code_.last(), {"u_"}, {});
  return symbol.type;
}

Type Parser::value_type() {
  if (code_.peek().text == "void") code_.unexpected("the type of a value");
  return type();
}

// Devices see every name with a prefix, so none can collide with a driver's functions or macros.
const Token& Parser::new_name() {
  if (is_one_of(code_.peek().text, {"*", "&"}))
    fail(code_.peek().at, "there are no pointers or references; use an `inout` parameter");
  const Token& name = code_.expect_word("a name");
  check_name(name);
  code_.wrap(code_.last(), code_.last(), {"u_"}, {});
  return name;
}

std::int64_t Parser::known_integer(std::string_view what) {
  const Value value = load(conditional());
  if (!value.number) fail(at(value), "{} must be an int or uint that is known at build time", what);
  return *value.number;
}

void Parser::extents(Type& type) {
  while (code_.accept("[")) {
    const std::size_t first = code_.position();
    const std::int64_t extent = known_integer("an array's size");
    if (extent < 1) fail(code_[first].at, "an array has at least one element, not {}", extent);
    code_.replace(first, code_.last(), spelled(std::to_string(extent), std::to_string(extent)));
    code_.expect("]");
    type.extents.push_back(static_cast<std::uint32_t>(extent));
    if (type.extents.size() > 8) fail(code_[first].at, "an array has at most 8 dimensions");
    if (type.size() > max_variable_bytes)
      fail(code_[first].at, "an array holds at most {} KiB", max_variable_bytes >> 10);
  }
}

Value Parser::initialiser(const Type& type) {
  const Deeper deeper(*this);
  const std::size_t first = code_.position();
  if (!code_.accept("{")) {
    Value value = load(assignment());
    require(value, type, "the initial value");
    return value;
  }
  if (!type.is_array() && !type.record)
    fail(code_[first].at, "braces are for arrays and structs; write {}(...)", type.name());
  code_.replace(first, spelled(fmt::format("K_LIST({}{})", type.record ? "u_" : "", type.describe()), "{"));
  Type element = type;
  if (type.is_array()) element.extents.erase(element.extents.begin());
  const std::size_t count = type.is_array() ? type.extents[0] : type.record->members.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0 && !code_.accept(",")) fail(code_.peek().at, "{} needs all {} of its values", type.describe(), count);
    initialiser(type.is_array() ? element : type.record->members[index].type);
  }
  if (code_.accept(",")) code_.replace(code_.last(), {});
  code_.expect("}");
  code_.replace(code_.last(), spelled(" K_LIST_END", "}"));
  return since(first, type);
}

void Parser::local_declaration() {
  const bool read_only = code_.accept("const");
  // Some languages allow `const` only on what is known at build time.
  if (read_only) code_.erase_on_devices(code_.last(), code_.last());
  const bool whole_statement = statement_start_ + (read_only ? 1 : 0) == code_.position();
  const Type base = value_type();
  do {
    const Token& name = new_name();
    Type type = base;
    extents(type);
    if (type.holds_array() && !read_only) forbid_vectorising();
    Symbol& symbol = declare(name, Symbol::Kind::local, type);
    symbol.read_only = read_only;
    if (code_.accept("=")) {
      symbol.defined = false;
      if (whole_statement) collective_token_ = code_.position();
      const Value value = initialiser(type);
      if (read_only) symbol.number = value.number;
      symbol.slope = value.slope;
      symbol.defined = true;
    } else if (read_only) {
      fail(name.at, "constant '{}' needs a value", name.text);
    }
  } while (code_.accept(","));
  code_.expect(";");
}

void Parser::group_declaration() {
  const std::size_t first = code_.position();
  const Token& word = code_.next();
  const bool shared = word.text == "shared";
  if (!kernel_ || kernel_->lanes == 0) fail(word.at, "`{}` needs a kernel with lanes, such as kernel(256)", word.text);
  if (block_) fail(word.at, "`{}` variables are declared outside the `lanes` blocks", word.text);
  if (shared && scopes_.size() > 1) fail(word.at, "`shared` variables are declared at the top level of the kernel");
  code_.replace(first, spelled("", "alignas(64)"));
  const Type base = value_type();
  if (shared && !base.has_common_layout())
    fail(word.at, "shared memory cannot hold a bool or a three-component vector, whose layout differs between devices");
  Text declared;
  do {
    const Token& name = new_name();
    if (!shared) code_.wrap(code_.last(), code_.last(), {}, spelled("", fmt::format("[{}]", kernel_->lanes)));
    Type type = base;
    extents(type);
    if (code_.peek().text == "=") fail(name.at, "a `{}` variable has no initialiser; set it in a block", word.text);
    group_bytes_ += type.size() * (shared ? 1 : kernel_->lanes);
    if (group_bytes_ > max_group_bytes)
      fail(name.at, "a group's `shared` and `per_lane` variables hold at most {} KiB", max_group_bytes >> 10);
    Symbol& symbol = declare(name, shared ? Symbol::Kind::shared : Symbol::Kind::per_lane, type);
    if (!shared) continue;
    symbol.index = memories_++;
    kernel_->shared.push_back(symbol);
    declared.checked += fmt::format(" _checker.begin_shared({}, &{});", symbol.index, name.text);
  } while (code_.accept(","));
  code_.expect(";");
  code_.wrap(first, code_.last(), {}, declared);
  if (shared) code_.erase_on_devices(first, code_.last());
}

}  // namespace gimbal::kernelc
