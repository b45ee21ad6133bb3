#include "fake_backend.hpp"

#include <gtest/gtest.h>

#include <cstring>

namespace gimbal::test {

Fake fake;

namespace {

namespace backend = hal::backend;

void count_call(ErrorCode failure) {
  const int call = fake.calls++;
  if (fake.stays_failed && call >= fake.fail_at) throw Error(ErrorCode::device_lost, "the device was unplugged");
  if (call == fake.fail_at) throw Error(failure, "a planted failure");
}

template <class Base> struct Counted : Base {
  Counted() {
    count_call(ErrorCode::out_of_memory);
    ++fake.live_objects;
  }
  ~Counted() override {
    --fake.live_objects;
    EXPECT_TRUE(last_use <= fake.completed || fake.stays_failed) << "an object was deleted while in use";
  }
  std::uint64_t last_use = 0;
};

struct FakeBuffer : Counted<backend::Buffer> {
  explicit FakeBuffer(std::uint64_t size) : bytes(size, std::byte{0xAB}) { fake.memory_left -= size; }
  ~FakeBuffer() override { fake.memory_left += bytes.size(); }
  std::vector<std::byte> bytes;
};

std::byte* touch(const backend::Range& range) {
  auto& buffer = static_cast<FakeBuffer&>(*range.buffer);
  buffer.last_use = fake.submitted;
  return buffer.bytes.data() + range.offset;
}

class FakeDevice : public Counted<backend::Device> {
public:
  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view) override {
    if (size > fake.memory_left) throw Error(ErrorCode::out_of_memory, "the memory is full");
    auto buffer = std::make_unique<FakeBuffer>(size);
    buffer->mappable = mapped;
    return buffer;
  }
  std::byte* map(backend::Buffer& buffer) override {
    auto& mapped = static_cast<FakeBuffer&>(buffer);
    EXPECT_LE(mapped.last_use, fake.completed) << "a buffer was mapped while in use";
    return mapped.bytes.data();
  }
  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource&) override {
    return std::make_unique<Counted<backend::Kernel>>();
  }
  std::unique_ptr<backend::Replay> create_replay(const backend::CommandList&) override {
    ++fake.replays_made;
    return std::make_unique<Counted<backend::Replay>>();
  }

  void submit(const backend::CommandList& list, backend::Replay* replay, std::span<const backend::Patch> patches,
              std::uint64_t ticket) override {
    count_call(ErrorCode::driver);
    EXPECT_EQ(ticket, ++fake.submitted);
    EXPECT_LE(ticket, fake.completed + backend::max_in_flight);
    if (replay != nullptr) static_cast<Counted<backend::Replay>*>(replay)->last_use = ticket;
    fake.last_patches = patches.size();
    fake.last_order.clear();
    for (const backend::Range& view : list.views) touch(view);
    for (const backend::Command& command : list.commands) {
      const auto after = list.dependencies.subspan(command.after.offset, command.after.size);
      fake.last_order.push_back({command.barrier, {after.begin(), after.end()}});
      if (const auto* copy = std::get_if<backend::Copy>(&command.operation))
        std::memcpy(touch(copy->to), touch(copy->from), copy->to.size);
      if (const auto* fill = std::get_if<backend::Fill>(&command.operation))
        for (std::uint64_t i = 0; i < fill->range.size; i += 4) std::memcpy(touch(fill->range) + i, &fill->pattern, 4);
    }
  }
  std::uint64_t completed() override { return fake.completed; }
  void wait(std::uint64_t ticket) override {
    if (fake.stays_failed) count_call(ErrorCode::device_lost);
    EXPECT_LE(ticket, fake.submitted);
    fake.completed = std::max(fake.completed, ticket);
  }
};

}  // namespace

hal::Device Fake::open() {
  static const backend::Module module{
      .name = "fake",
      .priority = -1,
      .list = [] { return std::vector<hal::Adapter>{{.name = "a test double", .compute = true}}; },
      .open = [](const backend::Options&) -> std::unique_ptr<backend::Device> {
        return std::make_unique<FakeDevice>();
      }};
  backend::register_module(module);
  fake = {};
  return hal::Device::open({.backend = "fake"});
}

hal::Kernel<hal::In<int>, hal::Out<int>, int> fake_kernel() {
  static constexpr std::array<backend::Parameter, 3> parameters{{{"from", "int", backend::Access::read, 4},
                                                                 {"to", "int", backend::Access::write, 4},
                                                                 {"value", "int", backend::Access::plain, 4}}};
  static const backend::KernelSource source{.id = 1, .name = "fake", .parameters = parameters, .argument_bytes = 4};
  return {&source};
}

}  // namespace gimbal::test
