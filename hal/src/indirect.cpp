// Indirect dispatch. Half of the APIs have none, so it is done here for every back end: the most is dispatched, of a
// variant of the kernel that reads the count and leaves early.
#include <gimbal/support/fail.hpp>

#include "descriptor.hpp"
#include "recording.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

namespace gimbal::hal {
namespace {

/// A host entry has no state, so the variant's first argument is the address of this. It fills 16 bytes, which leaves
/// the kernel's own arguments laid out as they were. The count is the last view, which leaves the others' numbers
/// alone.
struct CountedKernel {
  std::unique_ptr<kit::Descriptor> descriptor;
  detail::HostEntries entries;  ///< Of the kernel itself.
  std::size_t count_view = 0;
};

template <detail::HostEntry detail::HostEntries::*entry> void run_counted(const detail::HostCall& whole) {
  const CountedKernel* kernel = nullptr;
  std::memcpy(static_cast<void*>(&kernel), whole.arguments, sizeof(void*));

  detail::HostCall call = whole;
  call.arguments += sizeof(uint4);
  call.count = std::min(call.count, *static_cast<const std::uint32_t*>(call.views[kernel->count_view]));
  call.last = std::min(call.last, call.count);
  if (call.first < call.last) (kernel->entries.*entry)(call);
}

void replace_count(kit::Expression& expression, const kit::Expression& count) {
  if (expression.kind == kit::Expression::Kind::index && expression.text.ends_with("_count")) expression = count;
  for (kit::Expression& operand : expression.operands) replace_count(operand, count);
}

void replace_count(kit::Statement& statement, const kit::Expression& count) {
  for (kit::Expression& value : statement.values) replace_count(value, count);
  for (kit::Statement& inner : statement.body) replace_count(inner, count);
}

/// Makes the body `uint count = min(counts[0], item_count); if (item < count) BODY`, and likewise for groups.
void run_only_up_to(kit::Kernel& kernel, const kit::Variable& counts, const kit::Variable& count) {
  using kit::Expression;
  using kit::Statement;
  using Kind = Expression::Kind;
  const kit::Type& word = count.type;
  const std::string unit = kernel.lanes == 0 ? "item" : "group";
  const Expression use_of_count{.kind = Kind::variable, .type = word, .variable = &count};
  replace_count(kernel.body, use_of_count);

  const Expression stored{
      Kind::subscript, word, {}, "", {{.kind = Kind::variable, .type = word, .variable = &counts}, {.type = word}}};
  const Expression least{Kind::built_in, word, {}, "min", {stored, {Kind::index, word, {}, unit + "_count"}}};
  const Expression inside{Kind::binary, {kit::Scalar::boolean}, {}, "<", {{Kind::index, word, {}, unit}, use_of_count}};
  const Statement guarded{Statement::Kind::if_, {}, {inside}, {kernel.body}};
  kernel.body.body = {{.kind = Statement::Kind::declare, .values = {least}, .variable = &count}, guarded};
}

CountedKernel make_counted(const detail::KernelSource& source) {
  kit::Kernel kernel = kit::read_kernel(source);
  std::set<const kit::Variable*> per_item;
  std::size_t views = 0;
  for (std::size_t i = 0; i < source.parameters.size(); ++i) {
    if (source.parameters[i].per_item) per_item.insert(kernel.parameters[i]);
    views += source.parameters[i].access != detail::Access::plain ? 1 : 0;
  }

  const kit::Type word{kit::Scalar::uint32};
  const kit::Variable self{"0self", {word.scalar, 4}, kit::Storage::argument};
  const kit::Variable counts{"0counts", word, kit::Storage::view, detail::Access::read};
  const kit::Variable count{"0count", word};
  kernel.parameters.insert(kernel.parameters.begin(), &self);
  kernel.parameters.push_back(&counts);
  run_only_up_to(kernel, counts, count);

  CountedKernel counted{std::make_unique<kit::Descriptor>(kernel, per_item), source.host, views};
  using detail::HostEntries;
  counted.descriptor->source.host = {run_counted<&HostEntries::baseline>,
                                     source.host.avx2 ? run_counted<&HostEntries::avx2> : nullptr,
                                     source.host.checked ? run_counted<&HostEntries::checked> : nullptr};
  return counted;
}

const CountedKernel& counted_variant(const detail::KernelSource& source) {
  static std::mutex mutex;
  // Never freed: a device that closes at exit may still be running one.
  static auto& variants = *new std::map<std::uint64_t, CountedKernel>;
  const std::lock_guard lock(mutex);
  const auto found = variants.find(source.id);
  return (found != variants.end() ? found : variants.emplace(source.id, make_counted(source)).first)->second;
}

}  // namespace

void Commands::dispatch_counted(const detail::KernelSource* source, View<std::uint32_t> count, std::uint64_t most,
                                std::span<detail::RawArgument> arguments) {
  if (source == nullptr) fail(ErrorCode::invalid_argument, "the kernel is empty");
  if (!source->native_language.empty())
    fail(ErrorCode::unsupported, "native kernel '{}' cannot be dispatched indirectly; let it read the count itself",
         source->name);
  if (recording().core->resources().resolve(count.bytes).size < sizeof(std::uint32_t))
    fail(ErrorCode::out_of_range, "kernel '{}': the view of its count is empty", source->name);

  const CountedKernel* const kernel = &counted_variant(*source);
  uint4 self{};
  std::memcpy(&self, static_cast<const void*>(&kernel), sizeof(void*));
  std::shift_right(arguments.begin(), arguments.end(), 1);
  arguments.front() = {.value = &self};
  arguments.back() = {.view = count.view(0, 1).bytes};
  dispatch_raw(&kernel->descriptor->source, most, arguments);
}

}  // namespace gimbal::hal
