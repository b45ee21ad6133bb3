// Lists adapters, and chooses and opens one.
#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core.hpp"
#include "registry.hpp"

namespace gimbal::hal {

using namespace detail;

namespace {

struct Choice {
  std::string backend;
  std::optional<std::uint32_t> index;
};

Choice parse_choice(const DeviceDesc& desc) {
  std::string text(desc.backend);
  if (text.empty()) text = gimbal::detail::environment(desc.render ? "GIMBAL_RENDER" : "GIMBAL_COMPUTE");
  if (text.empty()) text = "auto";
  const std::size_t colon = text.find(':');
  Choice choice{text.substr(0, colon), {}};
  for (char& letter : choice.backend) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (colon == std::string::npos) return choice;

  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, choice.index.emplace());
  if (error != std::errc() || stop != end)
    fail(ErrorCode::unknown_backend, "'{}' is not a back end: after the colon comes a device's index, such as 0", text);
  return choice;
}

/// A back end that cannot run gives one adapter, with the reason.
std::vector<Adapter> adapters_of(const std::string& name) {
  try {
    const backend::Module& module = backend_module(name);
    std::vector<Adapter> adapters = module.list();
    if (adapters.empty()) fail(ErrorCode::unavailable, "it found no device");
    for (std::uint32_t index = 0; index < adapters.size(); ++index) {
      adapters[index].backend = name;
      adapters[index].index = index;
      adapters[index].automatic = module.priority >= 0;
    }
    return adapters;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unknown_backend) throw;
    return {{.backend = name, .reason = error.what()}};
  }
}

void sort_best_first(std::vector<Adapter>& adapters) {
  static constexpr std::array best_first{DeviceKind::discrete_gpu, DeviceKind::integrated_gpu, DeviceKind::cpu,
                                         DeviceKind::software};
  const auto rank = [](const Adapter& adapter) {
    const bool available = adapter.reason.empty();
    const int priority = available ? backend_module(adapter.backend).priority : 0;
    return std::tuple(!available, !adapter.automatic, std::ranges::find(best_first, adapter.kind) - best_first.begin(),
                      -priority);
  };
  std::ranges::stable_sort(adapters, {}, rank);
}

std::shared_ptr<Core> open_adapter(const Adapter& adapter, const DeviceDesc& desc) {
  if (!adapter.reason.empty())
    fail(ErrorCode::unavailable, "back end '{}' is unavailable: {}", adapter.backend, adapter.reason);
  if (desc.render ? !adapter.render : !adapter.compute) {
    fail(ErrorCode::unsupported, "back end '{}' cannot {} on {}; choose another", adapter.backend,
         desc.render ? "render" : "compute", adapter.name);
  }

  backend::Options options{adapter.index, desc.render, desc.validate, desc.subgroups, desc.log};
  if (desc.render && desc.window) options.window = &*desc.window;
  if (!options.log)
    options.log = [](std::string_view message) { gimbal::detail::tell(fmt::format("gimbal: {}", message)); };

  std::unique_ptr<backend::Device> device;
  try {
    device = backend_module(adapter.backend).open(options);
    // Only making a surface tells for certain whether the window can be shown.
    if (options.window) device->create_surface(*options.window);
  } catch (const Error& error) {
    fail(error.code(), "cannot open {} ({}): {}", adapter.backend, adapter.name, error.what());
  }

  DeviceInfo& info = device->info;
  static_cast<Adapter&>(info) = adapter;
  info.render = desc.render;

  // Buffers are padded to 16 bytes, and the padding must fit too.
  info.limits.buffer_bytes = std::min({info.limits.buffer_bytes, desc.buffer_limit, past_any_buffer - 1}) / 16 * 16;
  info.limits.view_bytes = std::min(info.limits.view_bytes, info.limits.buffer_bytes);
  return std::make_shared<Core>(std::move(device), desc.overrides, desc.validate);
}

std::shared_ptr<Core> open_best(const DeviceDesc& desc, std::optional<std::uint32_t> index) {
  std::string reasons;
  for (const Adapter& adapter : list_adapters()) {
    if ((adapter.reason.empty() && !adapter.automatic) || (index && adapter.index != *index)) continue;
    try {
      return open_adapter(adapter, desc);
    } catch (const Error& error) {
      reasons += fmt::format("\n  {}", error.what());
    }
  }
  fail(ErrorCode::unavailable, "no installed back end has a device that can {}{}{}", desc.render ? "render" : "compute",
       index ? fmt::format(" at index {}", *index) : "", reasons);
}

/// Of one back end's adapters. Only a window is a reason to go on to the next: the best one may have no display.
std::shared_ptr<Core> open_first_able(const std::vector<Adapter>& adapters, const DeviceDesc& desc) {
  std::exception_ptr first_failure;
  for (const Adapter& adapter : adapters) {
    if (desc.render ? !adapter.render : !adapter.compute) continue;
    try {
      return open_adapter(adapter, desc);
    } catch (const Error&) {
      if (!desc.window) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  return open_adapter(adapters.front(), desc);  // Which says why it cannot.
}

}  // namespace

std::vector<Adapter> list_adapters() {
  std::vector<Adapter> adapters;
  for (const std::string& name : backend_names())
    for (Adapter& adapter : adapters_of(name)) adapters.push_back(std::move(adapter));
  sort_best_first(adapters);
  return adapters;
}

Device Device::open(const DeviceDesc& desc) {
  const Trace::Span span("open a device");
  const Choice choice = parse_choice(desc);
  if (desc.window) check_surface(*desc.window);
  if (choice.backend == "auto") return Device(open_best(desc, choice.index));

  std::vector<Adapter> adapters = adapters_of(choice.backend);
  if (choice.index && adapters.front().reason.empty()) {
    if (*choice.index >= adapters.size()) {
      fail(ErrorCode::unavailable, "back end '{}' has no device {}; its last is {}", choice.backend, *choice.index,
           adapters.size() - 1);
    }
    return Device(open_adapter(adapters[*choice.index], desc));
  }
  sort_best_first(adapters);
  return Device(open_first_able(adapters, desc));
}

}  // namespace gimbal::hal
