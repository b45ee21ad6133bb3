#include "processor.hpp"

#include <algorithm>
#include <fstream>

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>

#include <csignal>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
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

SignalsHeld::SignalsHeld() = default;
SignalsHeld::~SignalsHeld() = default;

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
#ifdef __APPLE__
  std::array<char, 256> brand{};
  std::size_t size = brand.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", brand.data(), &size, nullptr, 0);
  const std::string name = brand.data();
#else
  const std::string name = system_field("/proc/cpuinfo", "model name");
#endif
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

SignalsHeld::SignalsHeld() {
  static_assert(sizeof(sigset_t) <= sizeof previous_);
  sigset_t held;
  sigfillset(&held);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
  pthread_sigmask(SIG_BLOCK, &held, reinterpret_cast<sigset_t*>(previous_.data()));
}

SignalsHeld::~SignalsHeld() { pthread_sigmask(SIG_SETMASK, reinterpret_cast<sigset_t*>(previous_.data()), nullptr); }

#endif

}  // namespace gimbal::hal::backend
