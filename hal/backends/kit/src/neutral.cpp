// Neutral text, as kernel_source.hpp describes it. Back ends that were built before there was a tree read it.
#include "descriptor.hpp"
#include "device_emitter.hpp"

namespace gimbal::kit {
namespace {

class NeutralEmitter final : public DeviceEmitter {
public:
  explicit NeutralEmitter(const Kernel& kernel) : DeviceEmitter(kernel, 0) {}

  NeutralText run() {
    NeutralText text{definitions(kernel_.needs)};
    text.body = text_of(with_tables(kernel_.body));
    return text;
  }

private:
  /// Neutral text has nothing at file level that holds data, so the code that reads a table declares it.
  static Statement with_tables(const Statement& body) {
    Statement block{.place = body.place};
    std::set<const Variable*> declared;
    for_each_expression(body, [&](const Expression& expression) {
      const Variable* table = expression.variable;
      if (table && table->storage == Storage::table && declared.insert(table).second)
        block.body.push_back({.kind = Statement::Kind::declare, .values = table->value, .variable = table});
    });
    block.body.insert(block.body.end(), body.body.begin(), body.body.end());
    return block;
  }

  void write_table(const Variable& /*table*/) override {}
  void write_function_body(const Function& function) override { write_block(with_tables(function.body)); }
  std::string function_prefix() override { return "K_FUNCTION "; }

  void write_struct(const Struct& structure) override {
    Emitter::write_struct(structure);
    write(fmt::format("K_STRUCT(u_{})\n", structure.name));
  }

  std::string literal(const Type& type, Number number) override {
    std::string text = Emitter::literal(type, number);
    if (type.scalar == Scalar::int64 || type.scalar == Scalar::uint64)
      return fmt::format("(k_{}({}))", type.name(), text);
    if (type.scalar != Scalar::float64) return text;

    const std::string plain = text;
    return fmt::format("K_DOUBLE({}, {})", plain, text.insert(text.find_last_not_of(')') + 1, "lf"));
  }

  std::string reference(std::string place) override { return fmt::format("K_REFERENCE({})", place); }
  std::string variable(const Variable& variable) override {
    return variable.storage == Storage::reference ? fmt::format("K_VALUE({})", name_of(variable)) : name_of(variable);
  }
  std::string declarator(const Variable& variable) override {
    if (variable.storage != Storage::reference) return Emitter::declarator(variable);
    return fmt::format("K_INOUT({}, {}){}", type_name(variable.type), name_of(variable), variable.type.extents_text());
  }

  std::string subscript(const Expression& element) override {
    const Variable* view = element.operands[0].variable;
    if (!view || view->storage != Storage::view) return Emitter::subscript(element);
    return fmt::format("{}({})", name_of(*view), operands(element, 1));
  }

  std::string construct(const Expression& vector) override {
    return fmt::format("(k_{}({}))", vector.type.name(), operands(vector));
  }
  std::string convert(const Expression& conversion) override {
    return fmt::format("(k_{}{}({}))", conversion.type.is_vector() ? "to_" : "", conversion.type.name(),
                       operands(conversion));
  }
  std::string list(const Expression& values) override {
    return fmt::format("K_LIST({}{}) {} K_LIST_END", type_name(values.type), values.type.extents_text(),
                       operands(values));
  }

  std::string built_in(const Expression& call) override {
    const Type& operand = call.operands[0].type;
    const bool on_integers =
        !operand.is_real() && (call.text == "abs" || call.text == "min" || call.text == "max" || call.text == "clamp");
    const bool tests_double = call.type.is(Scalar::boolean) && operand.is(Scalar::float64);
    std::string text = fmt::format("k_{}{}({})",
                                   on_integers    ? "i"
                                   : tests_double ? "double_"
                                                  : "",
                                   call.text, operands(call));
    if (!on_integers || call.text != "abs") return text;
    return fmt::format("(k_{}{}({}))", operand.is_vector() ? "to_" : "", operand.name(), text);
  }

  std::string atomic(const Expression& call) override { return fmt::format("k_{}({})", call.text, operands(call)); }
  std::string barrier(Barrier kind) override { return kind == Barrier::views ? "K_VIEW_BARRIER();" : "K_BARRIER();"; }
};

}  // namespace

NeutralText neutral_text(const Kernel& kernel) { return NeutralEmitter(kernel).run(); }

}  // namespace gimbal::kit
