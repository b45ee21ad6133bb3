if(NOT TARGET gimbal_opengl)
  return()
endif()
gimbal_test(opengl SOURCES ${CMAKE_CURRENT_LIST_DIR}/context_test.cpp LINK gimbal_test_window gimbal_glad)
gimbal_test(lesser_gles SOURCES ${CMAKE_CURRENT_LIST_DIR}/lesser_test.cpp ${CMAKE_CURRENT_LIST_DIR}/names_test.cpp
  LINK gimbal_opengl gimbal_backend_common gimbal_glad fmt::fmt)

# Mesa can hide every optional feature, which leaves the paths that a bare OpenGL 4.3 or ES 3.2 takes.
function(gimbal_test_without backend)
  list(JOIN ARGN " -GL_" hidden)
  add_test(NAME ${backend}.ConformsWithoutExtensions
    COMMAND conformance_tests --gtest_filter=*/${backend}_*-*_limits:*_kernels:*_dispatch)
  set_tests_properties(${backend}.ConformsWithoutExtensions PROPERTIES LABELS opengl TIMEOUT 600
    ENVIRONMENT "MESA_GL_VERSION_OVERRIDE=4.3;MESA_EXTENSION_OVERRIDE=-GL_${hidden}")
endfunction()
set(optional EXT_memory_object EXT_memory_object_fd EXT_texture_filter_anisotropic)
gimbal_test_without(opengl ${optional} ARB_buffer_storage ARB_clip_control ARB_gpu_shader_int64 ARB_multi_bind)
gimbal_test_without(opengles ${optional} EXT_buffer_storage EXT_clip_control EXT_disjoint_timer_query)
