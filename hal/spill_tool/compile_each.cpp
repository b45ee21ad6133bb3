// gimbal_compile_each BACKEND [-IFOLDER]... FILE...
// Has the back end's first GPU compile every kernel and shader in the files, and run none. Each is announced on
// standard error, so that what the driver prints about it can be told from the rest.
#include "compiler.hpp"
#include "descriptor.hpp"
#include "registry.hpp"
#include "shader_tool.hpp"

#include <fmt/format.h>
#include <gimbal/support/console.hpp>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace {

using namespace gimbal;
using shader_tool::Compiled;

class Compiler {
public:
  explicit Compiler(const std::string& backend) {
    const hal::backend::Module& module = hal::detail::backend_module(backend);
    const std::vector<hal::Adapter> adapters = module.list();
    const auto gpu =
        std::ranges::find_if(adapters, [](const auto& each) { return each.kind != hal::DeviceKind::software; });
    if (gpu == adapters.end()) throw Error(ErrorCode::unavailable, backend + " has no GPU");
    device_ =
        module.open({.index = static_cast<std::uint32_t>(gpu - adapters.begin()), .render = true, .log = detail::tell});

    const hal::DeviceInfo& info = device_->info;
    announce("device", fmt::format("{}: {}, doubles {}, {} lanes, {} bytes shared, views of {} bytes", info.name,
                                   info.kind == hal::DeviceKind::discrete_gpu ? "discrete" : "integrated",
                                   info.capabilities.doubles ? "yes" : "no", info.limits.lanes,
                                   info.limits.shared_bytes, info.limits.view_bytes));
  }

  void kernels(const kernelc::Input& input) {
    const kernelc::Program program = kernelc::compile(input);
    for (const kernelc::Kernel& kernel : program.kernels) {
      const kit::Descriptor descriptor(kernel);
      if (fits(descriptor.source))
        attempt(kernel.name, [&] { device_->create_kernel(descriptor.source); });
      else
        announce("beyond", kernel.name);
    }
  }

  /// A driver compiles shaders in pairs, so each is given the first partner that fits it best.
  void shaders(const std::vector<Compiled>& all) {
    for (const Compiled& shader : all) {
      const bool is_vertex = shader.stage == hal::ShaderStage::vertex;
      const auto mismatch = [&](const Compiled& other) {
        const Compiled& vertex = is_vertex ? shader : other;
        const Compiled& fragment = is_vertex ? other : shader;
        if (other.stage == shader.stage || (fragment.input_mask & ~vertex.output_mask) != 0) return 100;
        return std::popcount(vertex.output_mask ^ fragment.input_mask);
      };
      std::vector<const Compiled*> partners;
      for (const Compiled& other : all)
        if (mismatch(other) < 100) partners.push_back(&other);
      std::ranges::stable_sort(partners, {}, [&](const Compiled* other) { return mismatch(*other); });
      attempt(shader.name, [&] { link_with_one_of(shader, partners); });
    }
  }

  bool passed = true;

private:
  static void announce(std::string_view what, std::string_view name) {
    std::fflush(stdout);
    detail::tell(fmt::format("\n@@ {} {}", what, name));
  }

  template <class Compile> void attempt(std::string_view name, Compile compile) {
    announce("compiling", name);
    try {
      compile();
    } catch (const Error& error) {
      announce("failed", fmt::format("{}: {}", name, error.what()));
      passed = false;
    }
  }

  /// The libraries have a portable path beside any kernel that needs more than a device has.
  bool fits(const hal::detail::KernelSource& source) const {
    const hal::DeviceInfo& info = device_->info;
    return (!source.uses_doubles || info.capabilities.doubles) && (!source.uses_int64 || info.capabilities.int64) &&
           source.lanes <= info.limits.lanes && source.shared_bytes <= info.limits.shared_bytes;
  }

  /// The masks do not tell the types, so a partner may still not fit.
  void link_with_one_of(const Compiled& shader, std::span<const Compiled* const> partners) const {
    if (partners.empty()) throw Error(ErrorCode::compile_failed, "no other shader fits it");
    try {
      const bool is_vertex = shader.stage == hal::ShaderStage::vertex;
      link(is_vertex ? shader : *partners[0], is_vertex ? *partners[0] : shader);
    } catch (const Error&) {
      if (partners.size() == 1) throw;
      link_with_one_of(shader, partners.subspan(1));
    }
  }

  static hal::Shader view_of(const Compiled& from) {
    hal::Shader shader{from.name,         from.stage,      from.source.text,     from.spirv,      from.uniform_bytes,
                       from.texture_mask, from.input_mask, from.uint_input_mask, from.output_mask};
    std::ranges::copy(from.samplers, shader.samplers.begin());
    return shader;
  }

  void link(const Compiled& vertex, const Compiled& fragment) const {
    const std::array stages{view_of(vertex), view_of(fragment)};
    hal::PipelineDesc desc{
        .vertex = &stages[0], .fragment = &stages[1], .buffers = {{{16}}}, .depth = hal::Format::depth32f};
    for (std::uint32_t i = 0; i < hal::max_attributes; ++i)
      if ((vertex.input_mask >> i & 1) != 0)
        desc.attributes[i] = {(vertex.uint_input_mask >> i & 1) != 0 ? hal::VertexFormat::uint16x4
                                                                     : hal::VertexFormat::float4};
    for (std::uint32_t i = 0; i < hal::max_color_targets; ++i)
      desc.colors[i] = (fragment.output_mask >> i & 1) != 0 ? hal::Format::rgba16f : hal::Format::none;
    device_->create_pipeline(desc);
  }

  std::unique_ptr<hal::backend::Device> device_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw Error(ErrorCode::invalid_argument, "usage: gimbal_compile_each BACKEND [-IFOLDER]... FILE...");
  Compiler compiler(argv[1]);
  std::vector<std::string> folders;
  std::vector<Compiled> shaders;
  for (const std::string& word : std::vector<std::string>(argv + 2, argv + argc)) {
    if (word.starts_with("-I"))
      folders.push_back(word.substr(2));
    else if (word.ends_with(".kernel"))
      compiler.kernels({word, folders});
    else
      shaders.push_back(shader_tool::compile(word, folders));
  }
  compiler.shaders(shaders);
  return compiler.passed ? 0 : 1;
} catch (const std::exception& error) {
  gimbal::detail::tell(fmt::format("@@ failed {}", error.what()));
  return 1;
}
