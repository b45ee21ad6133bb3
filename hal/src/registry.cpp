#include "registry.hpp"

#include <gimbal/hal/detail/fail.hpp>

#include <map>
#include <mutex>

#include "system.hpp"

namespace gimbal::hal {
namespace detail {
namespace {

constexpr std::string_view module_prefix = "gimbal_backend_";

struct Registry {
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
    if (end > start) folders.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  folders.push_back(own_folder() / "gimbal");
  return folders;
}

/// Every back end by name, with its file; a loaded or linked one has none. An earlier folder wins.
std::map<std::string, std::filesystem::path> find_backends() {
  std::map<std::string, std::filesystem::path> found;
  for (const auto& [name, module] : registry().modules) found[name];
  for (const std::filesystem::path& folder : module_folders()) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      const std::string stem = entry.path().stem().string();
      if (stem.starts_with(module_prefix) && entry.path().extension() == module_suffix)
        found.emplace(stem.substr(module_prefix.size()), entry.path());
    }
  }
  return found;
}

void check_module_version(const backend::Module& module, std::string_view origin) {
  if (module.version >= 1 && module.version <= backend::interface_version) return;
  fail(ErrorCode::unavailable,
       "{} was built for version {} of the back-end interface, but this Gimbal has version {}; rebuild it against this "
       "one",
       origin, module.version, backend::interface_version);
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
  check_module_version(*module, found->second.string());
  return *(modules[name] = module);
}

}  // namespace detail

void backend::register_module(const Module& module) {
  detail::check_module_version(module, module.name);
  const std::lock_guard lock(detail::registry().mutex);
  detail::registry().modules[module.name] = &module;
}

}  // namespace gimbal::hal
