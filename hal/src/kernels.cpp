// Checks kernels against a device's limits, compiles each once, and describes native ones.
#include "core.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::detail {
namespace {

void check_kernel_fits(const KernelSource& source, const Core& core) {
  const DeviceInfo& info = core.info();
  const auto within = [&](std::uint64_t used, std::uint64_t limit, std::string_view what, std::string_view field) {
    if (used <= limit) return;
    fail(ErrorCode::limit_exceeded, "kernel '{}' has {} {}, but the limit on {} is {} (limits.{})", source.name, used,
         what, core.name(), limit, field);
  };
  std::uint64_t views = 0;
  for (const Parameter& parameter : source.parameters) views += parameter.access != Access::plain ? 1 : 0;
  within(views, info.limits.views, "views", "views");
  within(source.lanes, info.limits.lanes, "lanes", "lanes");
  within(source.shared_bytes, info.limits.shared_bytes, "bytes of shared memory", "shared_bytes");
  within(source.argument_bytes, info.limits.argument_bytes, "bytes of arguments", "argument_bytes");

  const auto needs = [&](bool used, bool present, std::string_view what, std::string_view field) {
    if (!used || present) return;
    fail(ErrorCode::unsupported, "kernel '{}' uses {}, which {} lacks (capabilities.{})", source.name, what,
         core.name(), field);
  };
  needs(source.uses_doubles, info.capabilities.doubles, "doubles", "doubles");
  needs(source.uses_int64, info.capabilities.int64, "64-bit integers", "int64");
  if (!source.native_language.empty() && source.native_language != info.native_language) {
    fail(ErrorCode::unsupported, "kernel '{}' is written in '{}', but {} takes {}", source.name, source.native_language,
         core.name(), info.native_language.empty() ? "no native source" : "'" + info.native_language + "'");
  }
}

struct NativeStorage {
  std::string language;
  std::string text;
  std::string entry;
  std::deque<std::string> names;
  std::vector<Parameter> parameters;
  KernelSource source;
};

}  // namespace

backend::Kernel& Core::kernel(const KernelSource& source) {
  if (const auto found = kernels_.find(source.id); found != kernels_.end()) return *found->second;
  check_kernel_fits(source, *this);
  try {
    const Trace::Span span(fmt::format("compile {}", source.name));
    auto kernel = backend_->create_kernel(source);
    kernel_names_[kernel.get()] = source.name;
    return *(kernels_[source.id] = std::move(kernel));
  } catch (const Error& error) {
    fail(error.code(), "cannot compile kernel '{}' for {}: {}", source.name, name(), error.what());
  }
}

Slot* Core::find_override(std::string_view operation, std::span<const std::byte> description) {
  if (!use_overrides_) return nullptr;
  std::string key(operation);
  key.append(1, '\0').append(reinterpret_cast<const char*>(description.data()), description.size());
  auto found = overrides_.find(key);
  if (found == overrides_.end()) {
    const std::string name = fmt::format("{} override", operation);
    const Trace::Span span("compile " + name);
    auto kernel = backend_->create_override(operation, description);
    if (kernel) kernel_names_[kernel.get()] = name;
    found = overrides_.emplace(key, Slot{.object = std::move(kernel)}).first;
  }
  return found->second.object ? &found->second : nullptr;
}

std::shared_ptr<const KernelSource> native_source(const NativeKernelDesc& desc,
                                                  std::initializer_list<NativeParameter> parameters) {
  if (desc.language.empty() || desc.source.empty() || desc.entry.empty() || desc.lanes == 0)
    fail(ErrorCode::invalid_argument, "a native kernel needs a language, source, an entry and at least one lane");
  const auto storage = std::make_shared<NativeStorage>(
      NativeStorage{std::string(desc.language), std::string(desc.source), std::string(desc.entry)});
  std::string signature = fmt::format("{} {} {}", desc.language, desc.entry, desc.lanes);
  std::uint32_t argument_bytes = 0;
  for (const NativeParameter& native : parameters) {
    Parameter parameter{storage->names.emplace_back(fmt::format("#{}", storage->names.size() + 1)), "", native.access,
                        native.size};
    if (native.access == Access::plain) {
      parameter.offset = static_cast<std::uint32_t>(round_up(argument_bytes, native.alignment));
      argument_bytes = parameter.offset + native.size;
    }
    storage->parameters.push_back(parameter);
    signature += fmt::format(" {}:{}:{}", static_cast<int>(native.access), native.size, parameter.offset);
  }

  storage->source = {.id = hash_text(storage->text, hash_text(signature)),
                     .name = storage->entry,
                     .body = storage->text,
                     .parameters = storage->parameters,
                     .lanes = desc.lanes,
                     .argument_bytes = argument_bytes,
                     .native_language = storage->language};
  return {storage, &storage->source};
}

}  // namespace gimbal::hal::detail
