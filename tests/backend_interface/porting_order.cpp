// Follows docs/porting.md: a back end that has only what a step and the earlier ones ask for passes that step's groups.
#include <gimbal/conformance/conformance.hpp>

#include "registry.hpp"
#include "support.hpp"

namespace gimbal::test {
namespace {

namespace backend = hal::backend;

enum class Step : std::uint8_t { buffers, plain_kernels, whole_language, native, textures, drawing };

const backend::Module* finished_module = nullptr;
Step reached = Step::buffers;

void need(Step step, const std::string& what) {
  if (reached < step) throw Error(ErrorCode::driver, what + " belongs to a later step");
}

/// A finished back end, less its optional parts and whatever comes after `reached`.
class Unfinished final : public backend::Device {
public:
  explicit Unfinished(const backend::Options& options) : whole_(finished_module->open(options)) {
    // The floor will do, but for the limits that bind the hal.
    const hal::Limits& limits = whole_->info.limits;
    info.limits = {.view_alignment = limits.view_alignment,
                   .loop_iterations = limits.loop_iterations,
                   .texture_size = limits.texture_size,
                   .texture_layers = limits.texture_layers};
    if (reached >= Step::native) info.native_language = whole_->info.native_language;
  }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) override {
    return whole_->create_buffer(size, mapped, label);
  }
  std::byte* map(backend::Buffer& buffer) override { return whole_->map(buffer); }
  std::uint64_t completed() override { return whole_->completed(); }
  void wait(std::uint64_t ticket) override { whole_->wait(ticket); }

  std::unique_ptr<backend::Kernel> create_kernel(const backend::KernelSource& source) override {
    need(source.shared_bytes == 0 ? Step::plain_kernels : Step::whole_language, "kernel " + std::string(source.name));
    return whole_->create_kernel(source);
  }
  std::unique_ptr<backend::Texture> create_texture(const hal::TextureDesc& desc) override {
    need(Step::textures, "a texture");
    return whole_->create_texture(desc);
  }
  std::unique_ptr<backend::Sampler> create_sampler(const hal::SamplerDesc& desc) override {
    need(Step::textures, "a sampler");
    return whole_->create_sampler(desc);
  }
  std::unique_ptr<backend::Pipeline> create_pipeline(const hal::PipelineDesc& desc) override {
    const bool plain = desc.vertex->input_mask == 0 && desc.blend == hal::Blend::none && desc.samples == 1 &&
                       desc.depth == hal::Format::none && desc.cull == hal::Cull::none;
    need(plain ? Step::textures : Step::drawing, "a pipeline with attributes or state");
    return whole_->create_pipeline(desc);
  }

  void submit(const backend::CommandList& list, backend::Replay* /*replay*/,
              std::span<const backend::Patch> /*patches*/, std::uint64_t ticket) override {
    for (const backend::Command& command : list.commands) {
      const auto* draw = std::get_if<backend::Draw>(&command.operation);
      if (draw != nullptr && (draw->indices.buffer != nullptr || draw->indirect.buffer != nullptr))
        need(Step::drawing, "an indexed or indirect draw");
    }
    whole_->submit(list, nullptr, {}, ticket);
  }

private:
  std::unique_ptr<backend::Device> whole_;
};

std::vector<hal::Adapter> list_unfinished() {
  hal::Adapter adapter = finished_module->list().at(0);
  adapter.render = reached >= Step::textures;
  return {adapter};
}

std::unique_ptr<backend::Device> open_unfinished(const backend::Options& options) {
  return std::make_unique<Unfinished>(options);
}

const backend::Module unfinished_module{
    .name = "unfinished", .priority = -1, .list = list_unfinished, .open = open_unfinished};

struct Milestone {
  std::string group;
  Step step;
  const char* finished;  ///< The quickest back end that has what the group needs.
};

const std::vector<Milestone> guide{{"buffers", Step::buffers, "cpu"},        {"dispatch", Step::plain_kernels, "cpu"},
                                   {"commands", Step::plain_kernels, "cpu"}, {"errors", Step::plain_kernels, "cpu"},
                                   {"kernels", Step::whole_language, "cpu"}, {"limits", Step::whole_language, "cpu"},
                                   {"native", Step::native, "opengl"},       {"textures", Step::textures, "opengl"},
                                   {"graphics", Step::drawing, "opengl"},    {"sharing", Step::drawing, "opengl"}};

TEST(PortingGuide, HasEveryGroupInTheSuitesOrder) {
  std::vector<std::string> groups;
  groups.reserve(guide.size());
  for (const Milestone& milestone : guide) groups.push_back(milestone.group);
  EXPECT_EQ(groups, conformance::groups());
}

TEST(Module, ThatCouldNotWorkIsRefusedByName) {
  const auto refused = [](const std::string& words, const backend::Module& module) {
    return fails_with(ErrorCode::unavailable, words, [&] { backend::register_module(module); });
  };
  EXPECT_TRUE(refused("'old' was built for version 0", {.version = 0, .name = "old"}));
  EXPECT_TRUE(refused("'half' lacks", {.name = "half", .list = list_unfinished}));
  EXPECT_TRUE(refused("lacks a name", {.list = list_unfinished, .open = open_unfinished}));
  for (const std::string name : {"Metal", "auto", "gl:2", ""})
    EXPECT_TRUE(refused("'" + name + "' could never be chosen",
                        {.name = name.c_str(), .list = list_unfinished, .open = open_unfinished}));
}

using PortingStep = testing::TestWithParam<Milestone>;

TEST_P(PortingStep, PassesItsGroupWithNothingLater) {
  try {
    hal::Device::open({.backend = GetParam().finished});
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  finished_module = &hal::detail::backend_module(GetParam().finished);
  reached = GetParam().step;
  backend::register_module(unfinished_module);
  int passed = 0;
  conformance::run("unfinished", GetParam().group, [&](const conformance::Result& result) {
    EXPECT_NE(result.outcome, conformance::Outcome::failed) << result.name << ": " << result.message;
    passed += result.outcome == conformance::Outcome::passed ? 1 : 0;
  });
  EXPECT_GT(passed, 0);
}

INSTANTIATE_TEST_SUITE_P(, PortingStep, testing::ValuesIn(guide), [](const auto& each) { return each.param.group; });

}  // namespace
}  // namespace gimbal::test
