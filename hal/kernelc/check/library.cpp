#include "checker.hpp"

namespace gimbal::kernelc {

/// The text of library/NAME.kernel.
std::string_view library_text(std::string_view name);

const FileSyntax& Library::parse(const std::string& text) {
  Source& source = program_.sources.emplace_back();
  preprocess({.path = "built-in.kernel", .read = [&](const std::string&) { return text; }}, source);
  return files_.emplace_back(parse_file(source));
}

void Library::load() {
  if (!definitions_.empty()) return;
  const auto add = [&](const std::string& text) {
    for (const DefinitionSyntax& definition : parse(text).definitions)
      definitions_.emplace(definition.name.text, &definition);
  };

  for (const char* name : {"scalars", "storage", "matrices", "rotations"}) add(std::string(library_text(name)));
  for (const int width : {2, 3, 4}) add(fmt::format("#define Vector float{}\n{}", width, library_text("vectors")));
}

const Struct* Library::find_struct(std::string_view name) {
  load();
  if (const auto known = globals.names.find(name); known != globals.names.end()) return known->second.structure;

  const auto found = definitions_.find(name);
  if (found == definitions_.end() || found->second->kind != DefinitionSyntax::Kind::structure) return nullptr;
  return &Checker(program_, globals, *this).structure(*found->second, "gimbal");
}

std::vector<const DefinitionSyntax*> Library::overloads(std::string_view name) {
  load();
  std::vector<const DefinitionSyntax*> found;
  for (auto [entry, end] = definitions_.equal_range(name); entry != end; ++entry)
    if (entry->second->kind == DefinitionSyntax::Kind::function) found.push_back(entry->second);
  return found;
}

const Function& Library::checked(const DefinitionSyntax& function) {
  const Function*& made = checked_[&function];
  if (!made) made = &Checker(program_, globals, *this).function(function);
  return *made;
}

const Function& Library::generated(const std::string& text) {
  const Function*& made = generated_[text];
  if (!made) made = &checked(parse(text).definitions[0]);
  return *made;
}

}  // namespace gimbal::kernelc
