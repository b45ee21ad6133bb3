#include "registry.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/system.hpp>

#include <map>
#include <mutex>

namespace gimbal::hal {
namespace detail {
namespace {

using namespace gimbal::detail;

constexpr std::string_view module_prefix = "gimbal_backend_";

struct Registry {
#ifdef GIMBAL_STATIC
  Registry() {
    for (const backend::Module* module : linked_modules()) modules[module->name] = module;
  }
#endif

  std::mutex mutex;
  std::map<std::string, const backend::Module*> modules;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

std::vector<std::filesystem::path> module_folders() {
  std::vector<std::filesystem::path> folders;
  const std::string list = environment("GIMBAL_BACKEND_PATH");
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(path_list_separator, start), list.size());
    if (end > start) folders.push_back(utf8_path(list.substr(start, end - start)));
    start = end + 1;
  }
#ifndef GIMBAL_STATIC
  if (const std::filesystem::path own = own_folder(); !own.empty()) folders.push_back(own / "gimbal");
#endif
  return folders;
}

/// Every back end by name, with its file; a loaded or linked one has none. An earlier folder wins.
std::map<std::string, std::filesystem::path> find_backends() {
  std::map<std::string, std::filesystem::path> found;
  for (const auto& [name, module] : registry().modules) found[name];
  for (const std::filesystem::path& folder : module_folders()) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      const std::string stem = utf8_text(entry.path().stem());
      if (stem.starts_with(module_prefix) && entry.path().extension() == module_suffix)
        found.emplace(stem.substr(module_prefix.size()), entry.path());
    }
  }
  return found;
}

void check_module(const backend::Module& module, std::string_view origin) {
  // The version comes first, since nothing else can be read from a module of an unknown one.
  if (module.version < 1 || module.version > backend::interface_version) {
    fail(ErrorCode::unavailable,
         "{} was built for version {} of the back-end interface, but this Gimbal has version {}; rebuild it against "
         "this one",
         origin, module.version, backend::interface_version);
  }

  if (module.name == nullptr || module.list == nullptr || module.open == nullptr)
    fail(ErrorCode::unavailable, "{} lacks a name, `list` or `open`; declare it with GIMBAL_BACKEND", origin);
  const std::string_view name = module.name;
  if (name.empty() || name == "auto" || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos)
    fail(ErrorCode::unavailable, "{} could never be chosen; give it a name of lower-case letters and digits", origin);
}

}  // namespace

std::vector<std::string> backend_names() {
  const std::lock_guard lock(registry().mutex);
  std::vector<std::string> names;
  for (const auto& [name, file] : find_backends()) names.push_back(name);
  return names;
}

const backend::Module& backend_module(const std::string& name) {
  const std::lock_guard lock(registry().mutex);
  auto& modules = registry().modules;
  if (const auto loaded = modules.find(name); loaded != modules.end()) return *loaded->second;

  const auto backends = find_backends();
  const auto found = backends.find(name);
  if (found == backends.end()) {
    std::string choices = "auto";
    for (const auto& [other, file] : backends) choices += ", " + other;
    fail(ErrorCode::unknown_backend, "no back end named '{}' is installed; the choices are {}", name, choices);
  }

  using Entry = const backend::Module* (*)();
  const backend::Module* module =
      reinterpret_cast<Entry>(load_symbol(found->second, std::string(module_prefix) + name))();
  const std::string file = utf8_text(found->second);
  if (module == nullptr) fail(ErrorCode::unavailable, "{} returned no module; declare it with GIMBAL_BACKEND", file);
  check_module(*module, file);
  return *(modules[name] = module);
}

}  // namespace detail

void backend::register_module(const Module& module) {
  detail::check_module(module, fmt::format("back end '{}'", module.name != nullptr ? module.name : ""));
  const std::lock_guard lock(detail::registry().mutex);
  detail::registry().modules[module.name] = &module;
}

}  // namespace gimbal::hal
