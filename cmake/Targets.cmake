# How Gimbal's own targets are declared. The functions that users call are beside their tools.
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/GimbalBackends.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Each configuration has its own bin and lib, since the program finds its modules and peers by that layout.
get_property(gimbal_many_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(gimbal_many_configurations)
  set(gimbal_output ${PROJECT_BINARY_DIR}/$<CONFIG>)
else()
  set(gimbal_output ${PROJECT_BINARY_DIR})
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${gimbal_output}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${gimbal_output}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${gimbal_output}/lib)

# The hal looks for its modules in gimbal/ beside its own library, which on Windows is with the programs.
if(WIN32)
  set(gimbal_module_output ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gimbal)
  set(gimbal_module_destination ${CMAKE_INSTALL_BINDIR}/gimbal)
else()
  set(gimbal_module_output ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gimbal)
  set(gimbal_module_destination ${CMAKE_INSTALL_LIBDIR}/gimbal)
endif()
if(APPLE)
  set(gimbal_origin @loader_path)
else()
  set(gimbal_origin $ORIGIN)
endif()

# Adds a line to the configure summary: "built", or "left out" with what is missing.
function(gimbal_report part status)
  set_property(GLOBAL APPEND PROPERTY GIMBAL_SUMMARY "${part}: ${status}")

  # A part that lacks only another of Gimbal's is no news.
  if(status MATCHES "^left out" AND NOT status MATCHES "needs Gimbal::" AND NOT all IN_LIST GIMBAL_MAY_LACK AND NOT part IN_LIST GIMBAL_MAY_LACK)
    message(SEND_ERROR "${part} is ${status}. It is not in GIMBAL_MAY_LACK.")
  endif()
endfunction()

function(gimbal_print_summary)
  get_property(lines GLOBAL PROPERTY GIMBAL_SUMMARY)
  list(JOIN lines "\n     " text)
  message(STATUS "Gimbal ${PROJECT_VERSION}\n     ${text}")
endfunction()

# How all of Gimbal's own code is compiled: warnings, the system's dialect, and batches.
function(gimbal_build_settings target)
  if(MSVC)
    # Left off: the warnings about narrowing, which GCC and Clang are not asked for either.
    target_compile_options(${target} PRIVATE /W3 /wd4244 /wd4267 /wd4305 /utf-8 /permissive- /Zc:preprocessor /bigobj)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    # Descriptors are meant to be filled in part. GCC takes the sources of a batch for headers.
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wno-missing-field-initializers>"
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX=1 WIN32_LEAN_AND_MEAN)
  endif()
  if(MINGW)
    # Or a DLL would also export the static libraries in it, which its users may link as well.
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${GIMBAL_WERROR})

  # GCC spends a tenth of its time collecting its own garbage, unless it may grow. The code that it makes is the same.
  cmake_host_system_information(RESULT machine QUERY TOTAL_PHYSICAL_MEMORY NUMBER_OF_LOGICAL_CORES)
  list(JOIN machine / megabytes_a_core)
  math(EXPR megabytes_a_core ${megabytes_a_core})
  if(megabytes_a_core GREATER 1800)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>)
  endif()

  # Most of a file's time goes on the standard library's and fmt's templates, which a batch compiles once.
  if(GIMBAL_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  endif()
endfunction()

# Keeps files that include a system's headers out of the batches, where its macros would meet the other files.
function(gimbal_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Gives the target `std::span<const unsigned char> NAMESPACE::FUNCTION()`: the file's bytes, or none if it was not found.
function(gimbal_embed target namespace function file)
  set(bytes "")
  if(file)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endif()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in ${function}.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()

# Gives the target `std::string_view FUNCTION(std::string_view name)`: the text of the file NAME.* in a folder.
function(gimbal_embed_folder target function folder)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_text.cmake)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/[a-z]*)
  add_custom_command(OUTPUT ${folder}.cpp DEPENDS ${files} ${script}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder} -DFUNCTION=${function} -DOUTPUT=${folder}.cpp
      -P ${script} VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${folder}.cpp)
endfunction()

# gimbal_library(NAME [STATIC] [FOLDER dir] [PART_OF component] [PUBLIC deps...] [PRIVATE deps...])
# Makes gimbal_NAME, alias Gimbal::NAME, from the folder's src/ and include/, and installs it as component NAME or as
# part of another.
function(gimbal_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg STATIC "FOLDER;PART_OF" "PUBLIC;PRIVATE")
  get_filename_component(folder "./${arg_FOLDER}" ABSOLUTE)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/src/*.cpp)
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/src/system/posix[^/]*$")
  else()
    list(FILTER sources EXCLUDE REGEX "/src/system/windows[^/]*$")
  endif()
  set(target gimbal_${name})
  if(arg_STATIC)
    add_library(${target} STATIC ${sources})
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  else()
    add_library(${target} ${sources})
  endif()
  add_library(Gimbal::${name} ALIAS ${target})
  # With no NAME_EXPORTS macro, shared and static builds compile alike, and can share a compiler cache.
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH ${gimbal_origin}
    INSTALL_RPATH_USE_LINK_PATH ON VISIBILITY_INLINES_HIDDEN ON DEFINE_SYMBOL "")
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${folder}/src
    PUBLIC $<BUILD_INTERFACE:${folder}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  gimbal_build_settings(${target})

  set(component ${name})
  if(arg_PART_OF)
    set(component ${arg_PART_OF})
  else()
    set_property(GLOBAL APPEND PROPERTY GIMBAL_COMPONENTS ${name})
  endif()
  install(TARGETS ${target} EXPORT Gimbal_${component} COMPONENT ${component})
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE COMPONENT ${component} REGEX "/gimbal/support$" EXCLUDE)
endfunction()

# gimbal_backend(NAME SOURCES files... [LINK deps...])
# Makes gimbal_backend_NAME: a module or, in a static build, a part of the hal. The target gimbal_backends builds them all.
function(gimbal_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  set(target gimbal_backend_${name})
  if(BUILD_SHARED_LIBS)
    gimbal_add_backend(${name} FILES ${arg_SOURCES})
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${gimbal_module_output}
      INSTALL_RPATH ${gimbal_origin}/.. INSTALL_RPATH_USE_LINK_PATH ON DEFINE_SYMBOL "")
    install(TARGETS ${target} DESTINATION ${gimbal_module_destination} COMPONENT hal)
  else()
    add_library(${target} STATIC ${arg_SOURCES})
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
    target_link_libraries(${target} PRIVATE Gimbal::hal)
    target_link_libraries(gimbal_hal PRIVATE ${target})
    set_property(GLOBAL APPEND PROPERTY GIMBAL_LINKED_BACKENDS ${name})
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt ${arg_LINK})
  gimbal_build_settings(${target})
  add_dependencies(gimbal_backends ${target})
  gimbal_report("${name} back end" built)
endfunction()
