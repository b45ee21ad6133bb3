#include <dlfcn.h>
#include <support.hpp>

namespace gimbal::hal {
namespace {

// A driver of an earlier major release may have every function, and still loads no kernel.
TEST(Cuda, IsUnavailableOnADriverOlderThanItsToolkit) {
  ASSERT_NE(dlopen(GIMBAL_OLD_DRIVER, RTLD_NOW), nullptr);
  EXPECT_TRUE(test::fails_with(ErrorCode::unavailable, "is for CUDA 11.8", [] { Device::open({.backend = "cuda"}); }));
}

}  // namespace
}  // namespace gimbal::hal
