gimbal_library(particles PUBLIC Gimbal::compute PRIVATE fmt::fmt Threads::Threads)

file(GLOB kernels CONFIGURE_DEPENDS src/*.kernel)
gimbal_add_kernels(gimbal_particles FILES ${kernels})
