#include "parser.hpp"

namespace gimbal::kernelc {

const Token& Cursor::next() {
  if (peek().kind == TokenKind::end) unexpected("more");
  return tokens_[position_++];
}

bool Cursor::accept(std::string_view text) {
  if (peek().text != text) return false;
  ++position_;
  return true;
}

void Cursor::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && position_ > 0)
    fail(tokens_[position_ - 1].at, "expected ';' after '{}'", tokens_[position_ - 1].text);
  unexpected(fmt::format("'{}'", text));
}

const Token& Cursor::expect_word(std::string_view what) {
  if (peek().kind != TokenKind::word) unexpected(what);
  return next();
}

void Cursor::unexpected(std::string_view wanted) const {
  if (peek().kind == TokenKind::end) fail(peek().at, "expected {} before the end of the definition", wanted);
  fail(peek().at, "expected {}, not '{}'", wanted, peek().text);
}

Parser::Deeper::Deeper(Parser& parser) : nesting_(parser.nesting_) {
  if (nesting_ >= max_nesting) fail(parser.peek().at, "the code nests more than {} deep", max_nesting);
  ++nesting_;
}

DefinitionSyntax Parser::definition() {
  DefinitionSyntax made{.start = peek().at};
  const std::string_view word = peek().text;
  if (is_one_of(word, {"shared", "per_lane"})) fail(made.start, "`{}` variables are declared inside a kernel", word);

  if (word == "struct") {
    structure(made);
  } else if (word == "const") {
    made.kind = DefinitionSyntax::Kind::constants;
    made.declarations.push_back(declaration());
  } else if (is_one_of(word, {"kernel", "fast_math"})) {
    kernel(made);
  } else {
    function(made);
  }
  return made;
}

void Parser::structure(DefinitionSyntax& made) {
  made.kind = DefinitionSyntax::Kind::structure;
  next();
  made.name = new_name();
  expect("{");
  do made.declarations.push_back(declaration());
  while (!accept("}"));
  expect(";");
}

void Parser::function(DefinitionSyntax& made) {
  made.result = expect_word("a type");
  made.name = new_name();
  if (peek().text != "(") fail(made.name.at, "a variable at file level must be `const`");
  made.declarations = parameters();

  if (peek().text == ";")
    fail(made.name.at, "there are no prototypes; define '{}' before its first use", made.name.text);
  made.body = block();
}

void Parser::kernel(DefinitionSyntax& made) {
  made.kind = DefinitionSyntax::Kind::kernel;
  made.fast_math = accept("fast_math");
  expect("kernel");
  if (peek().text == "(") made.lanes = in_brackets();

  expect("void");
  made.name = expect_word("the kernel's name");
  made.declarations = parameters();
  made.body = block();
}

std::vector<DeclarationSyntax> Parser::parameters() {
  std::vector<DeclarationSyntax> all;
  expect("(");
  if (peek(1).text == ")") accept("void");

  while (!accept(")")) {
    if (!all.empty()) expect(",");
    DeclarationSyntax& parameter = all.emplace_back();
    if (is_one_of(peek().text, {"const", "inout", "per_lane"})) parameter.qualifier = next();
    parameter.access = accept("In")      ? kit::Access::read
                       : accept("Out")   ? kit::Access::write
                       : accept("InOut") ? kit::Access::read_write
                                         : kit::Access::plain;

    if (parameter.access != kit::Access::plain) expect("<");
    parameter.type = expect_word("a type");
    if (parameter.access != kit::Access::plain) expect(">");
    parameter.declarators.push_back(declarator());
  }
  return all;
}

DeclarationSyntax Parser::declaration() {
  DeclarationSyntax made;
  if (is_one_of(peek().text, {"const", "shared", "per_lane"})) made.qualifier = next();
  made.type = expect_word("a type");
  do {
    made.declarators.push_back(declarator());
    if (accept("=")) made.declarators.back().value = initialiser();
  } while (accept(","));
  expect(";");
  return made;
}

DeclaratorSyntax Parser::declarator() {
  DeclaratorSyntax made{new_name()};
  while (accept("[")) {
    made.extents.push_back(conditional());
    expect("]");
  }
  return made;
}

const Token& Parser::new_name() {
  if (is_one_of(peek().text, {"*", "&"}))
    fail(peek().at, "there are no pointers or references; use a view or an `inout` parameter");
  return expect_word("a name");
}

}  // namespace gimbal::kernelc
