// The text in `KernelSource::tree`. Built modules read it, so its form never changes.
//
// It is the tree's fields in the order below, as decimal numbers that each end in a space. A string is its length and
// then its bytes. A struct, variable, function or file name is a number, counted from 1 for each of the four, which at
// its first use is followed by its contents.
#include "descriptor.hpp"

#include <gimbal/hal/error.hpp>

#include <bit>
#include <charconv>
#include <map>
#include <tuple>

namespace gimbal::kit {
namespace {

// Each `transfer` serves for both directions, so the two cannot disagree. A Writer changes nothing.

template <class Archive> void transfer(Archive& archive, Type& type) {
  archive(type.scalar);
  if (type.scalar == Scalar::structure)
    archive(type.structure);
  else
    archive(type.width);
  archive(type.extents);
}

template <class Archive> void transfer(Archive& archive, Member& member) {
  archive.all(member.name, member.type, member.offset);
}

template <class Archive> void transfer(Archive& archive, Struct& structure) {
  archive.all(structure.name, structure.members, structure.size, structure.alignment);
}

template <class Archive> void transfer(Archive& archive, Variable& variable) {
  archive.all(variable.name, variable.type, variable.storage, variable.access, variable.read_only);
  if (variable.storage == Storage::table) archive(variable.value);
}

template <class Archive> void transfer(Archive& archive, Expression& expression) {
  using Kind = Expression::Kind;
  archive.all(expression.kind, expression.type);
  if (expression.kind == Kind::literal)
    return expression.type.is_real() ? archive(expression.number.real) : archive(expression.number.integer);
  if (expression.kind == Kind::variable) return archive(expression.variable);

  if (expression.kind == Kind::call)
    archive(expression.function);
  else
    archive(expression.text);
  archive(expression.operands);
}

template <class Archive> void transfer(Archive& archive, Statement& statement) {
  using Kind = Statement::Kind;
  archive.all(statement.kind, statement.place.file, statement.place.line);
  if (statement.kind == Kind::declare) archive(statement.variable);
  if (statement.kind == Kind::for_) archive(statement.unroll);
  if (statement.kind == Kind::lanes) archive.all(statement.before, statement.after);
  if (statement.kind == Kind::print) archive(statement.text);
  archive.all(statement.values, statement.body);
}

template <class Archive> void transfer(Archive& archive, Function& function) {
  archive.all(function.name, function.result, function.parameters, function.body);
}

template <class Archive> void transfer(Archive& archive, Kernel& kernel) {
  archive.all(kernel.name, kernel.lanes, kernel.fast_math, kernel.parameters, kernel.shared, kernel.body);
}

template <class T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer {
public:
  template <class... Fields> void all(const Fields&... fields) { ((*this)(fields), ...); }

  template <class T> void operator()(const T& field) {
    if constexpr (Whole<T>)
      text.append(std::to_string(static_cast<std::int64_t>(field))).append(" ");
    else
      transfer(*this, const_cast<T&>(field));
  }
  void operator()(const double& real) { (*this)(std::bit_cast<std::int64_t>(real)); }
  void operator()(const std::string& letters) {
    (*this)(letters.size());
    text += letters;
  }
  template <class T> void operator()(const std::vector<T>& items) {
    (*this)(items.size());
    for (const T& item : items) (*this)(item);
  }
  template <class T> void operator()(const T* const& definition) {
    if (is_new(definition)) (*this)(*definition);
  }
  void operator()(const std::string_view& file) {
    if (is_new(file)) (*this)(std::string(file));
  }

  std::string text;

private:
  /// Writes its number.
  template <class Key> bool is_new(Key key) {
    auto& numbers = std::get<Numbers<Key>>(numbers_);
    const auto [entry, fresh] = numbers.try_emplace(key, numbers.size() + 1);
    (*this)(entry->second);
    return fresh;
  }

  template <class Key> using Numbers = std::map<Key, std::size_t>;
  std::tuple<Numbers<const Struct*>, Numbers<const Variable*>, Numbers<const Function*>, Numbers<std::string_view>>
      numbers_;
};

class Reader {
public:
  using Definitions =
      std::tuple<std::deque<Struct>, std::deque<Variable>, std::deque<Function>, std::deque<std::string>>;

  Reader(std::string_view text, Definitions& definitions) : rest_(text), definitions_(definitions) {}

  template <class... Fields> void all(Fields&... fields) { ((*this)(fields), ...); }

  template <class T> void operator()(T& field) {
    if constexpr (Whole<T>)
      field = static_cast<T>(number());
    else
      transfer(*this, field);
  }
  void operator()(double& real) { real = std::bit_cast<double>(number()); }
  void operator()(std::string& letters) {
    const std::size_t size = count();
    letters = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  template <class T> void operator()(std::vector<T>& items) {
    items.resize(count());
    for (T& item : items) (*this)(item);
  }
  template <class T> void operator()(const T*& definition) { definition = &numbered<T>(); }
  void operator()(std::string_view& file) { file = numbered<std::string>(); }

private:
  [[noreturn]] static void damaged() { throw Error(ErrorCode::invalid_argument, "the kernel's tree is damaged"); }

  std::int64_t number() {
    std::int64_t value = 0;
    const char* const end = rest_.data() + rest_.size();
    const auto [stop, error] = std::from_chars(rest_.data(), end, value);
    if (error != std::errc() || stop == end) damaged();
    rest_.remove_prefix(static_cast<std::size_t>(stop - rest_.data()) + 1);
    return value;
  }

  std::size_t count() {
    const auto value = static_cast<std::size_t>(number());
    if (value > rest_.size()) damaged();
    return value;
  }

  template <class T> T& numbered() {
    auto& known = std::get<std::deque<T>>(definitions_);
    const auto index = static_cast<std::size_t>(number()) - 1;
    if (index > known.size()) damaged();
    if (index == known.size()) (*this)(known.emplace_back());
    return known[index];
  }

  std::string_view rest_;
  Definitions& definitions_;
};

}  // namespace

std::string write_kernel(const Kernel& kernel) {
  Writer writer;
  writer(kernel);
  return std::move(writer.text);
}

Kernel read_kernel(const KernelSource& source) {
  if (source.tree.empty())
    throw Error(ErrorCode::unsupported, "kernel '" + std::string(source.name) + "' is not in the kernel language");

  const auto definitions = std::make_shared<Reader::Definitions>();
  Kernel kernel{.storage = definitions};
  Reader(source.tree, *definitions)(kernel);
  kernel.needs = needs_of(kernel);
  return kernel;
}

}  // namespace gimbal::kit
