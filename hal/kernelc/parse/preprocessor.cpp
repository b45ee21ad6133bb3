#include "tokens.hpp"

#include <gimbal/hal/error.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <utility>

namespace gimbal::kernelc {
namespace {

using std::filesystem::path;

struct Macro {
  bool takes_arguments = false;
  std::vector<std::string_view> parameters;
  Tokens body;
  bool expanding = false;
};

class Preprocessor {
public:
  Preprocessor(const Input& input, Source& source) : input_(input), source_(source) {}

  void run() {
    if (!include(input_.path, 0)) throw Error(ErrorCode::io, fmt::format("{}: no such file", input_.path));
  }

private:
  std::string_view keep(std::string text) { return source_.storage.emplace_back(std::move(text)); }

  bool include(const path& wanted, std::size_t depth) {
    const path file = wanted.lexically_normal();
    if (std::ranges::find(source_.paths, file.generic_string()) != source_.paths.end()) return true;
    std::optional<std::string> text = input_.read(file.generic_string());
    if (!text) return false;
    source_.paths.push_back(file.generic_string());

    const std::string relative = input_.root.empty() ? "" : file.lexically_relative(input_.root).generic_string();
    const Place start{keep(relative.empty() || relative.starts_with("..") ? file.generic_string() : relative)};
    if (depth == 0) source_.name = start.file;
    if (text->size() > max_file_bytes) fail(start, "a kernel file holds at most {} MiB", max_file_bytes >> 20);

    Tokens code;
    const Tokens tokens = lex(source_.texts[start.file] = keep(std::move(*text)), start);
    for (auto line = tokens.begin(); line != tokens.end();) {
      const auto next = std::find_if(line + 1, tokens.end(), [](const Token& token) { return token.starts_line; });
      if (line->text == "#") {
        expand(std::exchange(code, {}), source_.tokens, 0);
        directive({line, next}, file, depth);
      } else {
        code.insert(code.end(), line, next);
      }
      line = next;
    }
    expand(std::move(code), source_.tokens, 0);
    return true;
  }

  void directive(std::span<const Token> line, const path& file, std::size_t depth) {
    const Place at = line[0].at;
    const std::string_view name = line.size() > 1 ? line[1].text : "";
    if (name == "include") {
      if (line.size() != 3 || line[2].kind != TokenKind::path) fail(at, "#include takes one \"file\" or <file>");
      return search(line[2], file, depth + 1);
    }

    if (name == "pragma" && line.size() == 3 && line[2].text == "once") return;
    if (name.starts_with("if")) fail(at, "there is no #{}; use `if` on a constant. A file is included only once", name);
    if (name != "define" && name != "undef") fail(at, "#{} is not one of #include, #define and #undef", name);
    if (line.size() < 3 || line[2].kind != TokenKind::word) fail(at, "#{} needs a name", name);
    if (name == "define") return define(line.subspan(2));
    macros_.erase(line[2].text);
  }

  void search(const Token& name, const path& from, std::size_t depth) {
    if (depth > max_nesting) fail(name.at, "includes nest more than {} deep", max_nesting);
    const path wanted(name.text.substr(1, name.text.size() - 2));
    if (name.text[0] == '"' && include(from.parent_path() / wanted, depth)) return;
    for (const std::string& directory : input_.include_directories)
      if (include(directory / wanted, depth)) return;
    fail(name.at, "cannot find {}; add its folder to INCLUDE_DIRECTORIES, or link the library that has it", name.text);
  }

  void define(std::span<const Token> line) {
    const Token& name = line[0];
    Macro macro{.takes_arguments = line.size() > 1 && line[1].text == "(" && !line[1].after_space};
    std::size_t next = macro.takes_arguments ? 2 : 1;
    const auto accept = [&](std::string_view text) { return next < line.size() && line[next].text == text && ++next; };
    while (macro.takes_arguments && !accept(")")) {
      if ((!macro.parameters.empty() && !accept(",")) || next == line.size() || line[next].kind != TokenKind::word)
        fail(name.at, "the parameters of macro '{}' must be names, with commas between them", name.text);
      if (macro.parameters.size() == max_nesting) fail(name.at, "a macro has at most {} parameters", max_nesting);
      macro.parameters.push_back(line[next++].text);
    }

    macro.body.assign(line.begin() + static_cast<std::ptrdiff_t>(next), line.end());
    const auto [old, fresh] = macros_.try_emplace(name.text, macro);
    if (!fresh && (old->second.parameters != macro.parameters ||
                   !std::ranges::equal(old->second.body, macro.body, {}, &Token::text, &Token::text)))
      fail(name.at, "macro '{}' is already defined differently; #undef it first", name.text);
  }

  void spend(std::size_t tokens, Place at) {
    spent_ += tokens;
    if (spent_ > max_tokens) fail(at, "with its includes and macros, this file has more than {} tokens", max_tokens);
  }

  // `pending` is a stack. An `end` token on it marks where the expansion of the macro that it names stops.
  bool has_next(Tokens& pending) {
    for (; !pending.empty() && pending.back().kind == TokenKind::end; pending.pop_back())
      macros_.at(pending.back().text).expanding = false;
    return !pending.empty();
  }

  static Token pop(Tokens& pending) {
    const Token token = pending.back();
    pending.pop_back();
    return token;
  }

  void expand(Tokens pending, Tokens& out, std::size_t depth) {
    if (pending.empty()) return;
    if (depth > max_nesting) fail(pending[0].at, "macro arguments nest more than {} deep", max_nesting);
    spend(pending.size(), pending[0].at);
    std::ranges::reverse(pending);
    while (has_next(pending)) {
      Token token = pop(pending);
      const auto found = token.expanded ? macros_.end() : macros_.find(token.text);
      Macro* macro = found == macros_.end() ? nullptr : &found->second;
      token.expanded |= macro && macro->expanding;
      if (!macro || token.expanded || (macro->takes_arguments && !(has_next(pending) && pending.back().text == "("))) {
        out.push_back(token);
        continue;
      }
      const Tokens body = substitute(*macro, token.at, collect_arguments(*macro, token, pending), depth);
      macro->expanding = true;
      pending.push_back({TokenKind::end, token.text});
      pending.insert(pending.end(), body.rbegin(), body.rend());
    }
  }

  std::vector<Tokens> collect_arguments(const Macro& macro, const Token& name, Tokens& pending) {
    if (!macro.takes_arguments) return {};
    pending.pop_back();
    std::vector<Tokens> arguments(1);
    for (int open = 0;;) {
      if (!has_next(pending)) fail(name.at, "the arguments of macro '{}' are never closed", name.text);
      const Token token = pop(pending);
      open += (token.text == "(") - (token.text == ")");
      if (open < 0) break;
      if (open == 0 && token.text == ",") {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(token);
      }
    }

    if (macro.parameters.empty() && arguments.size() == 1 && arguments[0].empty()) return {};
    if (arguments.size() != macro.parameters.size())
      fail(name.at, "macro '{}' takes {} arguments, not {}", name.text, macro.parameters.size(), arguments.size());
    return arguments;
  }

  // The macro's own tokens take the place of its use; those of the arguments keep theirs.
  Tokens substitute(const Macro& macro, Place at, const std::vector<Tokens>& arguments, std::size_t depth) {
    spend(macro.body.size() + 1, at);
    Tokens out;
    const auto is_paste = [&](std::size_t index) {
      return index < macro.body.size() && macro.body[index].text == "##";
    };
    for (std::size_t index = 0; index < macro.body.size(); ++index) {
      if (is_paste(index)) continue;
      const std::size_t start = out.size();
      const bool joins = index > 0 && is_paste(index - 1);
      const std::size_t which = std::ranges::find(macro.parameters, macro.body[index].text) - macro.parameters.begin();
      if (which == arguments.size()) {
        out.push_back({macro.body[index].kind, macro.body[index].text, at});
      } else if (joins || is_paste(index + 1)) {
        spend(arguments[which].size(), at);
        out.insert(out.end(), arguments[which].begin(), arguments[which].end());
      } else {
        expand(arguments[which], out, depth + 1);
      }
      if (joins && start > 0 && start < out.size()) paste(out, start, at);
    }
    return out;
  }

  void paste(Tokens& tokens, std::size_t right, Place at) {
    const std::string_view text = keep(fmt::format("{}{}", tokens[right - 1].text, tokens[right].text));
    spend(text.size(), at);
    const Tokens joined = lex(text, at);
    if (joined.size() != 1) fail(at, "## makes '{}', which is not one token", text);
    tokens[right - 1] = joined[0];
    tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(right));
  }

  const Input& input_;
  Source& source_;
  std::map<std::string_view, Macro> macros_;
  std::size_t spent_ = 0;
};

}  // namespace

std::optional<std::string> read_source(const std::string& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) return std::nullopt;
  // One byte past the limit is enough for the file to be refused.
  std::string text(std::min<std::uintmax_t>(size, max_file_bytes + 1), '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size())))
    throw Error(ErrorCode::io, fmt::format("{}: cannot be read", file));
  return text;
}

void preprocess(const Input& input, Source& source) { Preprocessor(input, source).run(); }

}  // namespace gimbal::kernelc
