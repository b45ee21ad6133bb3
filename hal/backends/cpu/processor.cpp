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

bool has_avx2_and_fma() {
#if defined(__GNUC__) && defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

#ifdef _WIN32

namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{sizeof status};
  GlobalMemoryStatusEx(&status);
  return status;
}

}  // namespace

std::string processor_name() {
  char name[256]{};
  DWORD size = sizeof name;
  const LSTATUS status = RegGetValueA(HKEY_LOCAL_MACHINE, R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                                      "ProcessorNameString", RRF_RT_REG_SZ, nullptr, name, &size);
  return status == ERROR_SUCCESS ? name : "Processor";
}

std::uint64_t usable_memory() { return memory_status().ullTotalPhys; }
std::uint64_t available_memory() { return memory_status().ullAvailPhys; }

#else

namespace {

/// What follows the colon on the line that starts with `key`, or nothing where the system has no such file.
std::string system_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(key))
      return line.substr(std::min(line.size(), line.find_first_not_of(" \t", line.find(':') + 1)));
  return {};
}

}  // namespace

std::string processor_name() {
  const std::string name = system_field("/proc/cpuinfo", "model name");
  return name.empty() ? "Processor" : name;
}

std::uint64_t usable_memory() {
  std::uint64_t bytes =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (std::uint64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  return bytes;
}

std::uint64_t available_memory() {
  const std::string kibibytes = system_field("/proc/meminfo", "MemAvailable");
  return kibibytes.empty() ? usable_memory() : std::min<std::uint64_t>(usable_memory(), std::stoull(kibibytes) << 10);
}

#endif

}  // namespace gimbal::hal::backend
