// Cuts a file into its definitions, and handles those that only move tokens about.
#include "parser.hpp"

#include <algorithm>
#include <set>

namespace gimbal::kernelc {
namespace {

using TokenSpan = std::span<const Token>;

struct Template {
  std::vector<std::string_view> words;
  TokenSpan code;
  bool is_kernel = false;  ///< Else it is a function.
};

std::size_t length_of_definition(TokenSpan tokens) {
  const bool ends_in_brace = !is_one_of(tokens[0].text, {"struct", "const"});
  int open = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    open += (text == "{") - (text == "}");
    if (open <= 0 && (text == ";" || (text == "}" && ends_in_brace))) return i + 1;
  }
  return tokens.size();
}

Tokens variant_argument(Cursor& code) {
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

class FileParser {
public:
  FileSyntax run(const Source& source) {
    for (TokenSpan rest = source.tokens; !rest.empty();) {
      const TokenSpan tokens = rest.first(length_of_definition(rest));
      if (tokens[0].text != ";") definition(tokens, tokens[0].at.file == source.name);
      rest = rest.subspan(tokens.size());
    }
    return std::move(file_);
  }

private:
  void definition(TokenSpan tokens, bool in_main_file) {
    const Token& first = tokens[0];
    if (first.text == "namespace") return name_space(Cursor(tokens));
    started_files_.insert(first.at.file);

    if (first.text == "template") return define_template(Cursor(tokens));
    if (!in_main_file && is_kernel(tokens)) return;
    file_.definitions.push_back(first.text == "variant" ? variant(Cursor(tokens)) : Parser(tokens).definition());
  }

  bool is_kernel(TokenSpan tokens) const {
    if (tokens[0].text != "variant") return is_one_of(tokens[0].text, {"kernel", "fast_math"});
    const auto source = templates_.find(Cursor(tokens).peek(3).text);  // variant NAME = SOURCE
    return source == templates_.end() || source->second.is_kernel;
  }

  void name_space(Cursor code) {
    const Place at = code.next().at;
    if (!started_files_.insert(at.file).second) fail(at, "`namespace` stands once, before the file's definitions");

    std::string& name = file_.namespaces[at.file];
    do {
      name += name.empty() ? "" : "::";
      name += code.expect_word("the name of a namespace").text;
    } while (code.accept("::"));
    code.expect(";");
  }

  void define_template(Cursor code) {
    code.next();
    code.expect("<");
    Template made;
    do {
      if (made.words.size() == max_nesting) fail(code.peek().at, "a template has at most {} words", max_nesting);
      made.words.push_back(code.expect_word("a word to leave open").text);
    } while (code.accept(","));
    code.expect(">");
    made.code = code.rest();
    made.is_kernel = is_one_of(code.peek().text, {"kernel", "fast_math"});

    if (made.is_kernel)
      while (code.peek().text != "void") code.next();
    if (is_one_of(code.peek().text, {"struct", "const"})) code.unexpected("a kernel or a function");
    code.expect_word("a kernel or a function");

    const Token& name = code.expect_word("the template's name");
    if (!templates_.try_emplace(name.text, std::move(made)).second)
      fail(name.at, "template '{}' is already defined", name.text);
  }

  DefinitionSyntax variant(Cursor code) {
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

    const std::string note =
        fmt::format("{}:{}:{}: note: in variant '{}'", name.at.file, name.at.line, name.at.column, name.text);
    try {
      const Tokens tokens = fill(chosen, arguments);
      DefinitionSyntax made = Parser(tokens).definition();
      made.name = name;
      made.note = note;
      return made;
    } catch (Refusal& refusal) {
      refusal.note = note;
      throw;
    }
  }

  Tokens fill(const Template& chosen, const std::vector<Tokens>& arguments) {
    Tokens tokens;
    for (const Token& token : chosen.code) {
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

  FileSyntax file_;
  std::map<std::string_view, Template> templates_;
  std::set<std::string_view> started_files_;
  std::size_t filled_ = 0;
};

}  // namespace

FileSyntax parse_file(const Source& source) { return FileParser().run(source); }

}  // namespace gimbal::kernelc
