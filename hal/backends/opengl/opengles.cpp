#include "module.hpp"

namespace gl = gimbal::hal::backend::opengl;

GIMBAL_BACKEND(
    opengles, -1, [] { return gl::list(gl::Api::es); },
    [](const gimbal::hal::backend::Options& options) { return gl::open(gl::Api::es, options); })
