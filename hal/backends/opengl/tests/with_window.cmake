if(NOT TARGET gimbal_opengl)
  return()
endif()
gimbal_test(opengl SOURCES ${CMAKE_CURRENT_LIST_DIR}/context_test.cpp LINK gimbal_test_window gimbal_glad)

# Mesa can hide every optional feature, which leaves the paths that a bare OpenGL 4.3 or ES 3.2 takes.
set(hidden ARB_buffer_storage EXT_buffer_storage ARB_clip_control EXT_clip_control ARB_multi_bind ARB_gpu_shader_int64
  EXT_disjoint_timer_query EXT_memory_object EXT_memory_object_fd EXT_texture_filter_anisotropic KHR_shader_subgroup)
list(JOIN hidden " -GL_" hidden)
add_test(NAME opengl.ConformsWithoutExtensions COMMAND conformance_tests --gtest_filter=*opengl*-*limits*:*kernels*)
set_tests_properties(opengl.ConformsWithoutExtensions PROPERTIES LABELS opengl TIMEOUT 600
  ENVIRONMENT "MESA_GL_VERSION_OVERRIDE=4.3;MESA_EXTENSION_OVERRIDE=-GL_${hidden}")
