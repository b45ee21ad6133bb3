// Switching demos and back ends leaves memory flat.
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fake_backend.hpp"
#include "fixtures.hpp"

namespace gimbal::test {
namespace {

struct Footprint {
  double heap_mib;
  double resident_mib;
  std::ptrdiff_t threads;
  std::ptrdiff_t files;
  std::uint64_t device_bytes;
  int fake_objects;
};

std::ptrdiff_t entries_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

class Switcher {
public:
  Switcher(std::vector<std::string> renderers, std::vector<std::string> computers)
      : renderers_(std::move(renderers)),
        computers_(std::move(computers)),
        driver_({.render = renderers_[0], .compute = computers_[0]}, &platform_) {}

  /// Each switch changes the demo and both back ends, and draws a frame.
  void switch_times(std::size_t count) {
    for (const std::size_t end = done_ + count; done_ < end; ++done_) show(done_ + 1);
  }

  /// Always of the same demo on the same back ends, newly opened.
  Footprint footprint() {
    show(1);
    show(0);
    malloc_trim(0);
    const struct mallinfo2 heap = mallinfo2();
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    const Footprint now{static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20),
                        pages * getpagesize() / (1 << 20),
                        entries_in("/proc/self/task"),
                        entries_in("/proc/self/fd"),
                        driver_.devices().render.allocated_bytes() + driver_.devices().compute.allocated_bytes(),
                        fake.live_objects};
    fmt::print("after {:3} switches: heap {:.2f} MiB, resident {:.1f} MiB, device {} bytes, {} threads, {} files\n",
               done_, now.heap_mib, now.resident_mib, now.device_bytes, now.threads, now.files);
    return now;
  }

private:
  void show(std::size_t turn) {
    const std::vector<const sandbox::Demo*> demos = sandbox::demos();
    sandbox::detail::Requests& requests = driver_.shell.requests;
    requests.demo = demos[turn % demos.size()];
    requests.render = renderers_[turn % renderers_.size()];
    // Skewed, so that every pair of back ends comes up.
    requests.compute = computers_[(turn + turn / computers_.size()) % computers_.size()];
    driver_.frames(1, 0.001);
    driver_.devices().compute.wait();
    driver_.devices().render.wait();
    EXPECT_FALSE(driver_.shell.failed()) << driver_.notices();
  }

  std::vector<std::string> renderers_;
  std::vector<std::string> computers_;
  BlindPlatform platform_;
  Driver driver_;
  std::size_t done_ = 0;
};

/// After `warm_up` switches, in which drivers load and caches fill.
void expect_flat(Switcher switcher, std::size_t warm_up, std::size_t switches, double heap_mib) {
  constexpr double resident_mib = 24;
  switcher.switch_times(warm_up);
  const Footprint before = switcher.footprint();
  Footprint after = before;
  for (int quarter = 0; quarter < 4; ++quarter) {
    switcher.switch_times(switches / 4);
    after = switcher.footprint();
  }
  EXPECT_LE(after.heap_mib, before.heap_mib + heap_mib);
  EXPECT_LE(after.resident_mib, before.resident_mib + resident_mib);
  EXPECT_LE(after.threads, before.threads);
  EXPECT_LE(after.files, before.files);
  EXPECT_EQ(after.device_bytes, before.device_bytes);
  EXPECT_EQ(after.fake_objects, before.fake_objects);
}

TEST(Switches, LeaveGimbalsOwnMemoryFlat) {
  Fake::install();
  expect_flat({{"fake:0", "fake:1"}, {"fake:0", "fake:1"}}, sandbox::demos().size(), 48, 0.1);
}

// It takes minutes, so scripts/soak runs it.
TEST(Switches, DISABLED_TwoHundredLeaveTheDriversMemoryFlatToo) {
  // The arenas of the drivers' threads would keep up to 100 MiB of freed memory resident, by chance.
  mallopt(M_ARENA_MAX, 1);
  std::vector<std::string> renderers;
  std::vector<std::string> computers;
  for (const hal::Adapter& adapter : hal::list_adapters()) {
    if (!adapter.reason.empty() || !adapter.automatic || adapter.index != 0) continue;
    if (adapter.render) renderers.push_back(adapter.backend);
    if (adapter.compute) computers.push_back(adapter.backend);
  }
  if (renderers.empty()) GTEST_SKIP() << "no back end renders";
  expect_flat({renderers, computers}, 100, 200, 4);
}

}  // namespace
}  // namespace gimbal::test
