// Names in the forms that Mesa's, NVIDIA's, AMD's and Intel's drivers give them.
#include "renderer_names.hpp"

#include <gtest/gtest.h>

namespace gimbal::hal::backend::opengl {
namespace {

TEST(RendererNames, TellTheKindAndWhetherDoublesAreReal) {
  using enum DeviceKind;
  const std::tuple<const char*, DeviceKind, bool> known[]{
      {"llvmpipe (LLVM 15.0.6, 256 bits)", software, true},
      {"NVIDIA GeForce RTX 4060 Laptop GPU/PCIe/SSE2", discrete_gpu, true},
      {"NV167", discrete_gpu, true},
      {"NVIDIA Tegra Orin (nvgpu)/integrated", integrated_gpu, true},
      {"AMD Radeon Graphics (radeonsi, navi21, LLVM 19.1.7, DRM 3.61)", discrete_gpu, true},
      {"AMD Radeon Graphics (radeonsi, renoir, LLVM 19.1.7, DRM 3.61)", integrated_gpu, true},
      {"AMD Radeon RX Vega 10 Graphics (raven, LLVM 15.0.6, DRM 3.49)", integrated_gpu, true},
      {"AMD Radeon 780M (radeonsi, gfx1103_r1, LLVM 17.0.6, DRM 3.57)", integrated_gpu, true},
      {"AMD Radeon RX 7900 XTX", discrete_gpu, true},
      {"Mesa Intel(R) UHD Graphics 620 (KBL GT2)", integrated_gpu, true},
      {"Mesa Intel(R) Xe Graphics (TGL GT2)", integrated_gpu, false},
      {"Intel(R) Iris(R) Xe Graphics", integrated_gpu, false},
      {"Mesa Intel(R) Arc(tm) A770 Graphics (DG2)", discrete_gpu, false},
      {"Intel(R) Arc(TM) A770 Graphics", discrete_gpu, false},
      {"Mesa Intel(R) Arc(tm) Graphics (MTL)", integrated_gpu, true},
      {"Mesa Intel(R) Graphics (BMG G21)", discrete_gpu, true},
      {"Apple M1 (G13G B1)", integrated_gpu, false},
  };
  for (const auto& [name, kind, doubles] : known) {
    EXPECT_EQ(kind_of(name), kind) << name;
    EXPECT_EQ(has_real_doubles(name), doubles) << name;
  }
}

}  // namespace
}  // namespace gimbal::hal::backend::opengl
