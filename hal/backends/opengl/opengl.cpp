#include "module.hpp"

namespace gl = gimbal::hal::backend::opengl;

GIMBAL_BACKEND(
    opengl, 20, [] { return gl::list(gl::Api::desktop); },
    [](const gimbal::hal::backend::Options& options) { return gl::open(gl::Api::desktop, options); })
