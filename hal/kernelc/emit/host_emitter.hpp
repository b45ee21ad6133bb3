#pragma once

#include <gimbal/backend_kit/emitter.hpp>

#include "compiler.hpp"

namespace gimbal::kernelc {

/// C++ for the processor, where items and lanes are loops. <gimbal/hal/detail/host_kernel.hpp> has what it calls.
class HostEmitter : public kit::Emitter {
public:
  /// `name_space` is the one that the code is put in.
  explicit HostEmitter(std::string name_space) : namespace_(std::move(name_space)) {}

  /// `_run_NAME`, which loops over a call's items or groups, and `_enter_NAME`, which unpacks the call for it.
  std::string entry(const Kernel& kernel, const kit::KernelSource& source);

protected:
  /// Goes at the start of the entry, before the loop over items or groups, and at the start of each turn.
  virtual std::string entry_start() { return ""; }
  virtual std::string before_items() { return ""; }
  virtual std::string unit_start(std::string_view /*unit*/) { return ""; }

  std::string name_of(const Variable& variable) override;
  void write_declaration(const Statement& declaration) override;
  std::string loop_over_lanes() const;

  const Kernel* kernel_ = nullptr;  ///< Null in a function.

private:
  std::string type_name(const Type& type) override;
  std::string name_of(const kit::Function& function) override;
  std::string name_of(const kit::Member& member) override { return member.name; }
  std::string literal(const Type& type, Number number) override;
  std::string index(const Expression& word) override { return word.text; }
  std::string variable(const Variable& variable) override;
  std::string convert(const Expression& conversion) override;
  std::string construct(const Expression& vector) override;
  std::string built_in(const Expression& call) override { return "host::" + Emitter::built_in(call); }
  std::string atomic(const Expression& call) override;
  std::string collective(const Expression& call) override;
  std::string barrier(kit::Barrier /*kind*/) override { return ""; }
  void write_return(const Statement& jump) override;
  void write_print(const Statement& print) override;
  void write_struct(const kit::Struct& structure) override;
  void write_table(const Variable& table) override;

  std::string namespace_;
  bool in_table_ = false;
};

/// Adds the hints that let a C++ compiler vectorise those loops.
class FastEmitter final : public HostEmitter {
public:
  FastEmitter() : HostEmitter("_fast") {}

private:
  /// How much a value seems to grow from one lane or item to the next. Only a hint.
  using Slope = std::optional<std::int64_t>;

  std::string before_items() override;
  std::string subscript(const Expression& element) override;
  void write_declaration(const Statement& declaration) override;
  void write_lanes(const Statement& block) override;
  void write_unroll(const Statement& loop) override;
  Slope slope_of(const Expression& expression) const;
  bool turns_are_independent(const Statement& body);

  bool in_block_ = false;
  std::map<const Variable*, Slope> slopes_;  ///< Of the first values of the variables that differ between turns.
  std::map<const kit::Function*, bool> independent_;
};

/// Reports every access to the `check` back end.
class CheckedEmitter final : public HostEmitter {
public:
  CheckedEmitter() : HostEmitter("_checked") {}

  /// The definition of `_sites`, for the code that was written so far.
  std::string site_table() const;

private:
  std::string entry_start() override { return " Checker& _checker = *_call.checker;"; }
  std::string unit_start(std::string_view unit) override { return fmt::format(" _checker.begin_unit({});", unit); }
  std::string subscript(const Expression& element) override;
  std::string access(const Expression& place, Use use, std::string text) override;
  std::string divisor(const Expression& operand, std::string text) override;
  void write_declaration(const Statement& declaration) override;
  void write_lanes(const Statement& block) override;
  void write_unroll(const Statement& /*loop*/) override {}
  std::string site(const Expression& expression, const Variable* variable);
  std::size_t memory_of(const Variable* variable) const;

  std::vector<std::string> sites_;
};

}  // namespace gimbal::kernelc
