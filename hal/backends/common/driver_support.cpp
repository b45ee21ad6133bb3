#include "driver_support.hpp"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <dlfcn.h>
#include <unistd.h>
#endif

namespace gimbal::hal::backend {

#ifdef _WIN32
Library Library::load(const char* name) { return Library(LoadLibraryA(name)); }
Library Library::find(const char* name) { return Library(GetModuleHandleA(name)); }
Library::Symbol Library::operator[](const char* name) const {
  return {handle_ ? reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name)) : nullptr};
}
#else
Library Library::load(const char* name) { return Library(dlopen(name, RTLD_LAZY | RTLD_LOCAL)); }
Library Library::find(const char* name) { return Library(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)); }
Library::Symbol Library::operator[](const char* name) const { return {handle_ ? dlsym(handle_, name) : nullptr}; }
#endif

Import::~Import() {
#ifdef _WIN32
  if (!taken_) _close(descriptor());
#else
  if (!taken_) close(descriptor());
#endif
}

void Import::require_driver(const std::array<std::uint8_t, 16>& uuid) const {
  if (memory.driver != uuid && memory.driver != decltype(memory.driver){})
    throw Error(ErrorCode::unsupported, "the memory is from another driver");
}

}  // namespace gimbal::hal::backend
