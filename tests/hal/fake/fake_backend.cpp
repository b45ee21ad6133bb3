#include "fake_backend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace gimbal::test {

Fake fake;

namespace {

namespace backend = hal::backend;

/// What one device's objects know of it.
struct FakeQueue {
  void count_call(ErrorCode failure) {
    const bool fails = fake.calls++ == fake.fail_at;
    if (fails) fake.planted = failure;
    lost |= fails && fake.stays_failed;
    check_alive();
    if (fails) throw Error(failure, "a planted failure");
  }
  void check_alive() const {
    if (lost) throw Error(ErrorCode::device_lost, "the device was unplugged");
  }

  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  bool lost = false;
};

template <class Base> struct Counted : Base {
  explicit Counted(FakeQueue& of) : queue(of) {
    queue.count_call(ErrorCode::out_of_memory);
    ++fake.live_objects;
  }
  ~Counted() override {
    --fake.live_objects;
    EXPECT_TRUE(last_use <= queue.completed || queue.lost) << "an object was deleted while in use";
  }
  FakeQueue& queue;
  std::uint64_t last_use = 0;
};

template <class Base> void mark_used(Base* object) {
  if (auto* counted = static_cast<Counted<Base>*>(object)) counted->last_use = counted->queue.submitted;
}

struct FakeBuffer : Counted<backend::Buffer> {
  FakeBuffer(FakeQueue& of, std::uint64_t of_size) : Counted(of), size(of_size), bytes(new std::byte[size]) {
    // Only the start is spoiled, so that the hal's large staging buffers cost no time.
    std::memset(bytes.get(), 0xAB, std::min<std::uint64_t>(size, 1U << 16));
    fake.memory_left -= size;
  }
  ~FakeBuffer() override { fake.memory_left += size; }
  std::uint64_t size;
  std::unique_ptr<std::byte[]> bytes;
};

struct FakeKernel : Counted<backend::Kernel> {
  FakeKernel(FakeQueue& of, const backend::KernelSource& source)
      : Counted(of), entry(source.host.baseline), items_in_group(source.lanes == 0 ? lanes : 1) {
    if (source.lanes != 0) lanes = source.lanes;
  }
  hal::detail::HostEntry entry;
  std::uint32_t items_in_group;
};

std::byte* touch(const backend::Range& range) {
  mark_used(range.buffer);
  return range.buffer != nullptr ? static_cast<FakeBuffer&>(*range.buffer).bytes.get() + range.offset : nullptr;
}

struct FakeExecutor {
  void operator()(const backend::Dispatch& dispatch) const {
    std::vector<void*> views;
    for (const backend::Range& range : list.views.subspan(dispatch.views.offset, dispatch.views.size))
      views.push_back(touch(range));
    const auto& kernel = static_cast<const FakeKernel&>(*dispatch.kernel);
    if (kernel.entry == nullptr) return;
    const std::uint32_t last =
        std::min(dispatch.count, (dispatch.first_group + dispatch.groups) * kernel.items_in_group);
    kernel.entry({views.data(), nullptr, &list.data[dispatch.data.offset], dispatch.first_group * kernel.items_in_group,
                  last, dispatch.count});
  }
  void operator()(const backend::Copy& copy) const { std::memcpy(touch(copy.to), touch(copy.from), copy.to.size); }
  void operator()(const backend::Fill& fill) const {
    std::fill_n(reinterpret_cast<std::uint32_t*>(touch(fill.range)), fill.range.size / 4, fill.pattern);
  }
  void operator()(const backend::CopyRows& copy) const {
    mark_used(copy.image.texture);
    std::byte* const rows = touch(copy.range);
    if (!copy.to_image) std::memset(rows, 0, copy.range.size);
  }
  void operator()(const backend::Timestamp& stamp) const { mark_used(stamp.timer); }
  void operator()(const backend::BeginPass& pass) const {
    for (const backend::BeginPass::Color& color : pass.colors) mark_used(color.image.texture);
    mark_used(pass.depth.texture);
  }
  void operator()(const backend::Draw& draw) const {
    mark_used(draw.pipeline);
    for (const backend::Range& range : draw.vertices) touch(range);
    for (const backend::Draw::Sampled& sampled : draw.textures) mark_used(sampled.texture);
  }
  template <class Other> void operator()(const Other&) const {}

  const backend::CommandList& list;
};

class FakeDevice : public backend::Device {
public:
  FakeDevice() {
    info.limits.texture_size = 8192;
    info.limits.texture_layers = 256;
    info.capabilities.timers = true;
  }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view) override {
    if (size > fake.memory_left) throw Error(ErrorCode::out_of_memory, "the memory is full");
    auto buffer = std::make_unique<FakeBuffer>(queue_, size);
    buffer->mappable = mapped;
    return buffer;
  }
  std::byte* map(backend::Buffer& buffer) override {
    queue_.count_call(ErrorCode::driver);
    auto& mapped = static_cast<FakeBuffer&>(buffer);
    EXPECT_LE(mapped.last_use, queue_.completed) << "a buffer was mapped while in use";
    return mapped.bytes.get();
  }
  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource& source) override {
    return std::make_unique<FakeKernel>(queue_, source);
  }
  std::unique_ptr<backend::Replay> create_replay(const backend::CommandList&) override {
    ++fake.replays_made;
    return make<backend::Replay>();
  }
  std::unique_ptr<backend::Timer> create_timer() override { return make<backend::Timer>(); }
  std::unique_ptr<backend::Texture> create_texture(const hal::TextureDesc&) override {
    return make<backend::Texture>();
  }
  std::unique_ptr<backend::Sampler> create_sampler(const hal::SamplerDesc&) override {
    return make<backend::Sampler>();
  }
  std::unique_ptr<backend::Pipeline> create_pipeline(const hal::PipelineDesc&) override {
    return make<backend::Pipeline>();
  }

  void submit(const backend::CommandList& list, backend::Replay* replay, std::span<const backend::Patch> patches,
              std::uint64_t ticket) override {
    queue_.count_call(ErrorCode::driver);
    fake.submitted = ++queue_.submitted;
    EXPECT_EQ(ticket, queue_.submitted);
    EXPECT_LE(ticket, queue_.completed + backend::max_in_flight);
    mark_used(replay);
    fake.last_patches = patches.size();
    fake.last_order.clear();
    for (const backend::Command& command : list.commands) {
      const auto after = list.dependencies.subspan(command.after.offset, command.after.size);
      fake.last_order.push_back({command.barrier, {after.begin(), after.end()}});
      std::visit(FakeExecutor{list}, command.operation);
    }
  }
  std::uint64_t completed() override {
    queue_.check_alive();
    return queue_.completed;
  }
  void wait(std::uint64_t ticket) override {
    queue_.check_alive();
    EXPECT_LE(ticket, queue_.submitted);
    fake.completed = queue_.completed = std::max(queue_.completed, ticket);
  }

private:
  template <class Base> std::unique_ptr<Base> make() { return std::make_unique<Counted<Base>>(queue_); }

  FakeQueue queue_;
  Counted<backend::Object> itself_{queue_};
};

}  // namespace

void Fake::install() {
  static const backend::Module module{
      .name = "fake",
      .priority = -1,
      .list = [] { return std::vector<hal::Adapter>(2, {.name = "a test double", .render = true, .compute = true}); },
      .open = [](const backend::Options&) -> std::unique_ptr<backend::Device> {
        return std::make_unique<FakeDevice>();
      }};
  backend::register_module(module);
  fake = {};
}

hal::Device Fake::open(bool render) {
  install();
  return hal::Device::open({.backend = "fake", .render = render});
}

hal::Kernel<hal::In<int>, hal::Out<int>, int> fake_kernel() {
  static constexpr std::array<backend::Parameter, 3> parameters{{{"from", "int", backend::Access::read, 4},
                                                                 {"to", "int", backend::Access::write, 4},
                                                                 {"value", "int", backend::Access::plain, 4}}};
  static const backend::KernelSource source{.id = 1, .name = "fake", .parameters = parameters, .argument_bytes = 4};
  return {&source};
}

}  // namespace gimbal::test
