#include "processor.hpp"

#include <algorithm>
#include <fstream>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace gimbal::hal::backend {
namespace {

/// What follows the colon on the line that starts with `key`, or nothing where the system has no such file.
std::string system_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(key))
      return line.substr(std::min(line.size(), line.find_first_not_of(" \t", line.find(':') + 1)));
  return {};
}

std::uint64_t installed_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
#else
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
#endif
}

}  // namespace

std::string processor_name() {
  const std::string name = system_field("/proc/cpuinfo", "model name");
  return name.empty() ? "Processor" : name;
}

bool has_avx2_and_fma() {
#if defined(__GNUC__) && defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = installed_memory();
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (std::uint64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  return bytes;
}

std::uint64_t available_memory() {
  const std::string kibibytes = system_field("/proc/meminfo", "MemAvailable");
  return kibibytes.empty() ? usable_memory() : std::min<std::uint64_t>(usable_memory(), std::stoull(kibibytes) << 10);
}

}  // namespace gimbal::hal::backend
