if(APPLE)
  gimbal_report("opengl and opengles back ends" "left out: macOS stops at OpenGL 4.1, which cannot compute")
  return()
endif()

# Version 1 has the same name, and other flags.
function(gimbal_is_glad_2 result program)
  execute_process(COMMAND ${program} --help OUTPUT_VARIABLE help ERROR_QUIET)
  if(NOT help MATCHES "--merge")
    set(${result} FALSE PARENT_SCOPE)
    set_property(GLOBAL PROPERTY GIMBAL_WRONG_GLAD ", and ${program} is another version")
  endif()
endfunction()
find_program(GIMBAL_GLAD glad VALIDATOR gimbal_is_glad_2 DOC "The generator of OpenGL loaders, version 2")
if(NOT GIMBAL_GLAD)
  get_property(wrong GLOBAL PROPERTY GIMBAL_WRONG_GLAD)
  gimbal_report("opengl and opengles back ends" "left out: glad 2 was not found (pip install glad2)${wrong}")
  return()
endif()

set(extensions
  GL_ARB_buffer_storage GL_ARB_clip_control GL_ARB_gpu_shader_int64 GL_ARB_multi_bind GL_ARB_sparse_buffer
  GL_EXT_buffer_storage GL_EXT_clip_control GL_EXT_disjoint_timer_query GL_EXT_memory_object GL_EXT_memory_object_fd
  GL_EXT_texture_filter_anisotropic GL_KHR_robustness GL_KHR_shader_subgroup GL_NVX_gpu_memory_info
  EGL_EXT_create_context_robustness EGL_EXT_device_enumeration EGL_EXT_device_query EGL_EXT_platform_base
  EGL_EXT_platform_device EGL_EXT_platform_wayland EGL_EXT_platform_x11 EGL_KHR_create_context
  EGL_KHR_no_config_context)
list(JOIN extensions "," extensions)
set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
add_custom_command(OUTPUT ${glad}/src/gl.c ${glad}/include/glad/gl.h ${glad}/include/glad/egl.h
  COMMAND ${GIMBAL_GLAD} --quiet --reproducible --merge --api gl:core=4.3,gles2=3.2,egl=1.5 --extensions ${extensions}
    --out-path ${glad} c --mx
  COMMENT "Generating the OpenGL loader" VERBATIM)
add_library(gimbal_glad STATIC ${glad}/src/gl.c)
target_include_directories(gimbal_glad SYSTEM PUBLIC ${glad}/include)
target_compile_definitions(gimbal_glad PUBLIC EGL_NO_X11)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
set(context egl)
if(WIN32)
  set(context wgl)
endif()
list(FILTER sources EXCLUDE REGEX "/context_[a-z]+\\.cpp$")
add_library(gimbal_opengl STATIC ${sources} src/context_${context}.cpp)
if(WIN32)
  target_link_libraries(gimbal_opengl PRIVATE opengl32 gdi32 user32)
  gimbal_compile_alone(src/context_wgl.cpp)
endif()
target_include_directories(gimbal_opengl PUBLIC src)
target_link_libraries(gimbal_opengl PRIVATE Gimbal::hal gimbal_backend_common gimbal_glad fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(gimbal_opengl gimbal_glad PROPERTIES CXX_VISIBILITY_PRESET hidden C_VISIBILITY_PRESET hidden)
gimbal_build_settings(gimbal_opengl)

gimbal_backend(opengl SOURCES opengl.cpp LINK gimbal_opengl)
gimbal_backend(opengles SOURCES opengles.cpp LINK gimbal_opengl)
