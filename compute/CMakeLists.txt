gimbal_library(compute PUBLIC Gimbal::hal PRIVATE gimbal_kernel_compiler fmt::fmt)

file(GLOB kernels CONFIGURE_DEPENDS src/*.kernel)
gimbal_add_kernels(gimbal_compute FILES ${kernels})
set_source_files_properties(src/program_host.cpp PROPERTIES COMPILE_OPTIONS "${GIMBAL_HOST_KERNEL_OPTIONS}")
