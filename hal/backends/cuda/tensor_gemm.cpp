#include "tensor_gemm.hpp"

#include <fmt/format.h>
#include <gimbal/hal/backend_overrides.hpp>

#include <cstring>

#include "memory.hpp"
#include "tensor_gemm_source.hpp"

namespace gimbal::hal::cuda {
namespace {

using backend::GemmOverride;
using backend::GemmPairOverride;

constexpr std::uint32_t tensor_warps = 8;

/// The macros of tensor_gemm.cu.
struct Tiling {
  std::uint32_t blocks_down, blocks_across, warps_down, warps_across;

  std::uint32_t groups(const GemmOverride& gemm) const {
    return ((gemm.rows.count - 1) / (32 * blocks_down * warps_down) + 1) *
           ((gemm.columns.count - 1) / (32 * blocks_across * warps_across) + 1);
  }
  std::uint64_t area() const { return 1024 * blocks_down * blocks_across * warps_down * warps_across; }
};

/// Larger tiles load less for each sum, but must fill the chip and not be mostly empty.
Tiling choose_tiling(const GemmOverride& gemm, std::uint32_t multiprocessors) {
  const std::uint64_t outputs = std::uint64_t{gemm.rows.count} * gemm.columns.count;
  for (const Tiling tiling : {Tiling{2, 2, 2, 4}, Tiling{2, 2, 1, 1}, Tiling{2, 1, 1, 1}})
    if (tiling.groups(gemm) * 4 >= multiprocessors * 3 && tiling.groups(gemm) * tiling.area() <= 2 * outputs)
      return tiling;
  return {1, 1, 1, 1};
}

class TensorGemm final : public Kernel {
public:
  TensorGemm(const Context& context, const Compiler& compiler, const GemmPairOverride& pair, std::uint32_t products)
      : pair_(pair), products_(products), module_(context) {
    const GemmOverride& gemm = pair.gemm;
    const Tiling tiling = choose_tiling(gemm, attribute(context.device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    groups_ = tiling.groups(gemm);
    starts_early = compiler.awaits_on_entry();
    const std::string text = fmt::format(
        "#define WARPS {}\n#define BLOCKS_DOWN {}\n#define BLOCKS_ACROSS {}\n#define WARPS_DOWN {}\n#define "
        "WARPS_ACROSS {}\n"
        "#define A_BY_TERM {}\n#define B_BY_TERM {}\n#define PRODUCTS {}\n{}",
        tensor_warps, tiling.blocks_down, tiling.blocks_across, tiling.warps_down, tiling.warps_across,
        gemm.rows.along == 1, gemm.columns.along == 1, products, tensor_gemm_source);
    const Binary binary = compiler.compile(text, "tensor_gemm", "tensor_gemm.cu", false);
    check(driver().cuModuleLoadData(module_.out(), binary.image.data()), "load the tensor-core GEMM");
    check(driver().cuModuleGetFunction(&function_, module_, binary.symbol.c_str()), "find the tensor-core GEMM");
  }

  void launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) override {
    std::array<CUdeviceptr, 5> views{};
    std::array<void*, 6> arguments{};
    for (std::size_t i = 0; i < views.size(); ++i) {
      views[i] = address(list.views[dispatch.views.offset + i]);
      arguments[i] = &views[i];
    }

    arguments.back() = &pair_;
    check(driver().cuLaunchKernel(function_, groups_, products_, 1, 32 * tensor_warps, 1, 1, 0, stream,
                                  arguments.data(), nullptr),
          "launch the tensor-core GEMM");
  }

private:
  GemmPairOverride pair_;
  std::uint32_t products_;
  Held<CUmodule, &Driver::cuModuleUnload> module_;
  CUfunction function_ = nullptr;
  std::uint32_t groups_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> create_tensor_gemm(const Context& context, const Compiler& compiler, std::string_view operation,
                                           std::span<const std::byte> description) {
  GemmPairOverride pair;
  const bool one = operation == GemmOverride::operation && description.size() == sizeof pair.gemm;
  const bool two = operation == GemmPairOverride::operation && description.size() == sizeof pair;
  if (!one && !two) return nullptr;
  std::memcpy(&pair, description.data(), description.size());

  if (pair.gemm.allow_tf32 == 0 || attribute(context.device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 8)
    return nullptr;
  return std::make_unique<TensorGemm>(context, compiler, pair, two ? 2 : 1);
}

}  // namespace gimbal::hal::cuda
