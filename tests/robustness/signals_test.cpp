// A program's own signal handlers, while the processor's back end computes on every thread.
#include "support.hpp"

#include <sys/syscall.h>
#include <unistd.h>
#include <gimbal/compute/gemm.hpp>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

namespace gimbal::test {
namespace {

std::atomic<int> handled;
std::atomic<int> off_the_stack;
std::uintptr_t main_stack = 0;

bool is_below(const void* address, std::uintptr_t top) {
  return top - reinterpret_cast<std::uintptr_t>(address) < 512 * 1024;
}

/// A thread's descriptor lies at the top of its stack, except for the main thread's.
void note_the_stack(int /*signal*/) {
  const void* frame = __builtin_frame_address(0);
  ++handled;
  off_the_stack += is_below(frame, main_stack) || is_below(frame, pthread_self()) ? 0 : 1;
}

TEST(Signals, AHandlerRunsOnItsThreadsStackDuringMatrixProducts) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  constexpr std::size_t depth = 784;
  const compute::Matrix<float> a(device, 256, depth, std::vector<float>(256 * depth, 0.5F));
  const compute::Matrix<float> b(device, depth, 512, std::vector<float>(depth * 512, 2));
  const compute::Matrix<float> c(device, 256, 512);
  hal::Commands product = device.record();
  compute::gemm(product, c, a, b);
  device.wait(device.submit(product));

  std::vector<int> threads;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task"))
    threads.push_back(std::stoi(entry.path().filename()));
  main_stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::signal(SIGUSR1, note_the_stack);
  {
    const std::jthread sender([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        for (const int thread : threads) syscall(SYS_tgkill, getpid(), thread, SIGUSR1);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    });
    while (handled < 400) device.wait(device.submit(product));
  }
  std::signal(SIGUSR1, SIG_IGN);

  EXPECT_EQ(off_the_stack, 0);
  EXPECT_EQ(c.read(), std::vector<float>(std::size_t{256} * 512, depth));
}

}  // namespace
}  // namespace gimbal::test
