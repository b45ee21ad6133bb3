#include <gimbal/hal/backend.hpp>

extern "C" GIMBAL_BACKEND_EXPORT const gimbal::hal::backend::Module* gimbal_backend_future() {
  static const gimbal::hal::backend::Module module{.version = 999, .name = "future"};
  return &module;
}
