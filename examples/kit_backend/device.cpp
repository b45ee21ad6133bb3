// A back end that gets its kernels from Gimbal::backend_kit, as one for a new GPU language would. Try it with
//   GIMBAL_BACKEND_PATH=build gimbal conformance --backend walker --only kernels
#include "walker.hpp"

#include <gimbal/hal/backend.hpp>

#include <algorithm>
#include <cstring>

namespace {

using namespace gimbal;
using namespace gimbal::hal::backend;
using walker::Word;

struct Memory : Buffer {
  walker::Words words;
};

Word* address(const Range& range) {
  return static_cast<Memory*>(range.buffer)->words.data() + range.offset / sizeof(Word);
}

/// A copy may start at any byte.
std::byte* bytes(const Range& range) { return reinterpret_cast<std::byte*>(address({range.buffer})) + range.offset; }

struct TreeKernel : Kernel {
  kit::Kernel tree;
  std::vector<std::uint32_t> offsets;  ///< Of each plain parameter in a dispatch's data.
};

void run(const Dispatch& dispatch, const CommandList& list) {
  const auto& kernel = static_cast<const TreeKernel&>(*dispatch.kernel);
  walker::Words arguments(dispatch.data.size / sizeof(Word));
  std::memcpy(arguments.data(), list.data.data() + dispatch.data.offset, dispatch.data.size);

  walker::Walker walker(kernel.tree, dispatch.count);
  std::uint32_t view = dispatch.views.offset;
  for (std::size_t i = 0; i < kernel.offsets.size(); ++i) {
    const kit::Variable* parameter = kernel.tree.parameters[i];
    const bool is_view = parameter->storage == kit::Storage::view;
    walker.bind(parameter, is_view ? address(list.views[view++]) : &arguments[kernel.offsets[i] / sizeof(Word)]);
  }

  for (Word group = 0; group < dispatch.groups; ++group) walker.run(dispatch.first_group + group);
}

class WalkingDevice : public Device {
public:
  WalkingDevice() { info.limits.buffer_bytes = info.limits.view_bytes = 1U << 28; }

  std::unique_ptr<Buffer> create_buffer(std::uint64_t size, bool /*mapped*/, std::string_view /*label*/) override {
    auto memory = std::make_unique<Memory>();
    memory->mappable = true;
    memory->words.resize(size / sizeof(Word));
    return memory;
  }

  std::byte* map(Buffer& buffer) override { return bytes({&buffer}); }

  std::unique_ptr<Kernel> create_kernel(const KernelSource& source) override {
    auto kernel = std::make_unique<TreeKernel>();
    kernel->tree = kit::read_kernel(source);
    // With one item a group, no group reaches past the count.
    kernel->lanes = std::max(source.lanes, 1U);
    for (const Parameter& parameter : source.parameters) kernel->offsets.push_back(parameter.offset);
    return kernel;
  }

  void submit(const CommandList& list, Replay* /*replay*/, std::span<const Patch> /*patches*/,
              std::uint64_t ticket) override {
    for (const Command& command : list.commands) {
      if (const auto* dispatch = std::get_if<Dispatch>(&command.operation)) run(*dispatch, list);
      if (const auto* copy = std::get_if<Copy>(&command.operation))
        std::memcpy(bytes(copy->to), bytes(copy->from), copy->to.size);
      if (const auto* fill = std::get_if<Fill>(&command.operation))
        std::fill_n(address(fill->range), fill->range.size / sizeof(Word), fill->pattern);
    }
    done_ = ticket;
  }

  std::uint64_t completed() override { return done_; }
  void wait(std::uint64_t /*ticket*/) override {}

private:
  std::uint64_t done_ = 0;
};

std::vector<hal::Adapter> list_walker() { return {{.name = "A walk over the tree", .compute = true}}; }
std::unique_ptr<Device> open_walker(const Options& /*options*/) { return std::make_unique<WalkingDevice>(); }

}  // namespace

GIMBAL_BACKEND(walker, 0, list_walker, open_walker)
