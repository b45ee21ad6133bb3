# fmt as headers alone, which suit any platform. scripts/cross puts this in share/cmake/fmt.
if(NOT TARGET fmt::fmt)
  add_library(fmt::fmt INTERFACE IMPORTED)
  get_filename_component(fmt_headers ${CMAKE_CURRENT_LIST_DIR}/../../../include ABSOLUTE)
  set_target_properties(fmt::fmt PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${fmt_headers}
    INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY)
endif()
