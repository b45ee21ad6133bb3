#include <gtest/gtest.h>
#include <gimbal/compute/compute.hpp>
#include <gimbal/hal/backend.hpp>

// What fusion asks of a device, seen through a back end at the floor that only counts.
namespace gimbal::compute {
namespace {

namespace backend = hal::backend;

struct Counts {
  int compiled = 0;
  int dispatched = 0;
  int views = 0;
  int divisions = 0;
} counts;

struct CountingDevice final : backend::Device {
  struct Memory : backend::Buffer {
    std::vector<std::byte> bytes;
  };
  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool, std::string_view) override {
    auto memory = std::make_unique<Memory>();
    memory->mappable = true;
    memory->bytes.resize(size);
    return memory;
  }
  std::byte* map(backend::Buffer& buffer) override { return static_cast<Memory&>(buffer).bytes.data(); }
  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource& source) override {
    ++counts.compiled;
    for (const backend::Parameter& parameter : source.parameters)
      counts.views += parameter.access != backend::Access::plain ? 1 : 0;
    for (std::size_t at = 0; (at = source.body.find(" / u_value", at + 1)) != std::string_view::npos;)
      ++counts.divisions;
    return std::make_unique<backend::Kernel>();
  }
  void submit(const backend::CommandList& list, backend::Replay*, std::span<const backend::Patch>,
              std::uint64_t ticket) override {
    for (const backend::Command& command : list.commands)
      counts.dispatched += std::holds_alternative<backend::Dispatch>(command.operation) ? 1 : 0;
    last = ticket;
  }
  std::uint64_t completed() override { return last; }
  void wait(std::uint64_t) override {}
  std::uint64_t last = 0;
};

hal::Device open_counting_device() {
  static const backend::Module module{
      .name = "counting",
      .priority = -1,
      .list = [] { return std::vector{hal::Adapter{.name = "counter", .compute = true}}; },
      .open = [](const backend::Options&) -> std::unique_ptr<backend::Device> {
        return std::make_unique<CountingDevice>();
      }};
  [[maybe_unused]] static const bool registered = (backend::register_module(module), true);
  counts = {};
  return hal::Device::open({.backend = "counting"});
}

TEST(Fusion, StatementsShareOneKernelTheirViewsAndTheirSubexpressions) {
  const hal::Device device = open_counting_device();
  const Array<float> a(device, 100), b(device, 100), c(device, 100), d(device, 100);
  assign({{c, a / b + a / b}, {d, c * c - a / b}, {c, c + d}});
  EXPECT_EQ(counts.dispatched, 1);
  EXPECT_EQ(counts.views, 4);
  EXPECT_EQ(counts.divisions, 1);
}

TEST(Fusion, ChangedScalarsAndArraysCompileNothing) {
  const hal::Device device = open_counting_device();
  for (int i = 0; i < 5; ++i) {
    const Array<float> x(device, 100 + i);
    x = x * i + 2;
  }
  EXPECT_EQ(counts.compiled, 1);
  EXPECT_EQ(counts.dispatched, 5);
}

TEST(Fusion, SplitsOnlyWhereALimitRequires) {
  const hal::Device device = open_counting_device();
  std::vector<Array<float>> arrays;
  std::vector<Statement> statements;
  statements.reserve(40);
  for (int i = 0; i < 40; ++i) statements.emplace_back(arrays.emplace_back(device, 10), element_index());
  assign(statements);
  EXPECT_EQ(counts.dispatched, 40 / 8);

  Expression<float> total = 0;
  for (int i = 0; i < 200; ++i) total = total + arrays[i % 40] * i;
  EXPECT_NO_THROW(arrays[0] = total);
}

}  // namespace
}  // namespace gimbal::compute
