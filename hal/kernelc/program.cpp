#include "parser.hpp"

#include <gimbal/hal/error.hpp>

#include <algorithm>

namespace gimbal::kernelc {
namespace {

struct Template {
  std::vector<std::string_view> words;
  Tokens kernel;
};

/// Cuts a file into its definitions, and handles those that only move tokens about.
class FileParser {
public:
  explicit FileParser(Program& program) : program_(program) {}

  void run() {
    const Tokens& tokens = program_.source.tokens;
    for (auto start = tokens.begin(); start != tokens.end();) {
      const auto end = end_of_definition(start, tokens.end());
      if (start->text != ";") definition({start, end});
      start = end;
    }
  }

private:
  static Tokens::const_iterator end_of_definition(Tokens::const_iterator start, Tokens::const_iterator end) {
    const bool ends_in_brace = !is_one_of(start->text, {"struct", "const"});
    int open = 0;
    for (auto token = start; token != end; ++token) {
      open += (token->text == "{") - (token->text == "}");
      if (open <= 0 && (token->text == ";" || (token->text == "}" && ends_in_brace))) return token + 1;
    }
    return end;
  }

  void definition(Tokens tokens) {
    const Token first = tokens[0];
    const bool generated = first.at.file == program_.source.name;
    if (first.text == "namespace") return name_space(Rewriter(std::move(tokens)));
    started_files_.insert(first.at.file);
    if (first.text == "template") return define_template(tokens);
    if (first.text == "variant") return generated ? variant(Rewriter(std::move(tokens))) : void();
    Parser parser(program_, std::move(tokens));
    if (is_one_of(first.text, {"kernel", "fast_math"})) return generated ? parser.kernel(nullptr) : void();
    if (first.text == "struct") return parser.structure();
    if (first.text == "const") return parser.constant();
    parser.function();
  }

  void name_space(Rewriter code) {
    const Location at = code.next().at;
    if (!started_files_.insert(at.file).second) fail(at, "`namespace` stands once, before the file's definitions");
    std::string& name = program_.namespaces[at.file];
    do {
      name += name.empty() ? "" : "::";
      name += code.expect_word("the name of a namespace").text;
    } while (code.accept("::"));
    code.expect(";");
  }

  void define_template(const Tokens& tokens) {
    Rewriter code(tokens);
    code.next();
    code.expect("<");
    Template made;
    do {
      if (made.words.size() == max_nesting) fail(code.peek().at, "a template has at most {} words", max_nesting);
      made.words.push_back(code.expect_word("a word to leave open").text);
    } while (code.accept(","));
    code.expect(">");
    made.kernel.assign(tokens.begin() + static_cast<std::ptrdiff_t>(code.position()), tokens.end());
    code.accept("fast_math");
    code.expect("kernel");
    while (!code.accept("void")) code.next();
    const Token& name = code.expect_word("the template's name");
    if (!templates_.try_emplace(name.text, std::move(made)).second)
      fail(name.at, "template '{}' is already defined", name.text);
  }

  static Tokens variant_argument(Rewriter& code) {
    Tokens tokens;
    for (int open = 0; open > 0 || !is_one_of(code.peek().text, {",", ">", ";"});) {
      tokens.push_back(code.next());
      open += (tokens.back().text == "(") - (tokens.back().text == ")");
    }
    if (tokens.empty()) code.unexpected("a type, a number or a function's name");
    if (tokens.size() > 1) {
      tokens.insert(tokens.begin(), {TokenKind::symbol, "("});
      tokens.push_back({TokenKind::symbol, ")"});
    }
    return tokens;
  }

  void variant(Rewriter code) {
    code.next();
    const Token& name = code.expect_word("the variant's name");
    code.expect("=");
    const Token& source = code.expect_word("a template's name");
    const auto found = templates_.find(source.text);
    if (found == templates_.end()) fail(source.at, "there is no template '{}'", source.text);
    const Template& chosen = found->second;
    std::vector<Tokens> arguments;
    code.expect("<");
    do arguments.push_back(variant_argument(code));
    while (code.accept(","));
    code.expect(">");
    code.expect(";");
    if (arguments.size() != chosen.words.size())
      fail(name.at, "template '{}' takes {} arguments, not {}", source.text, chosen.words.size(), arguments.size());
    try {
      Parser(program_, fill(chosen, arguments)).kernel(&name);
    } catch (const Error& error) {
      throw Error(error.code(),
                  fmt::format("{}\n{}:{}: note: in variant '{}'", error.what(), name.at.file, name.at.line, name.text));
    }
  }

  Tokens fill(const Template& chosen, const std::vector<Tokens>& arguments) {
    Tokens tokens;
    for (const Token& token : chosen.kernel) {
      const std::size_t which = std::ranges::find(chosen.words, token.text) - chosen.words.begin();
      if (which == arguments.size()) {
        tokens.push_back(token);
      } else {
        for (const Token& filler : arguments[which]) tokens.push_back({filler.kind, filler.text, token.at});
      }
      if (filled_ + tokens.size() > max_tokens) fail(token.at, "the variants have more than {} tokens", max_tokens);
    }
    filled_ += tokens.size();
    return tokens;
  }

  Program& program_;
  std::map<std::string_view, Template> templates_;
  std::set<std::string_view> started_files_;
  std::size_t filled_ = 0;
};

}  // namespace

std::string Program::namespace_of(std::string_view file) const {
  const auto found = namespaces.find(file);
  return found == namespaces.end() ? "kernels" : found->second;
}

void Program::collect_helpers(const Definition& definition, std::set<std::size_t>& found) const {
  std::vector<std::size_t> pending(definition.uses.begin(), definition.uses.end());
  while (!pending.empty()) {
    const std::size_t index = pending.back();
    pending.pop_back();
    if (found.insert(index).second)
      pending.insert(pending.end(), helpers[index].uses.begin(), helpers[index].uses.end());
  }
}

Program parse(const Input& input) {
  Program program{.source = preprocess(input)};
  FileParser(program).run();
  return program;
}

}  // namespace gimbal::kernelc
