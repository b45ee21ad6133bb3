# Writes OUTPUT, a C++ file that holds the text of each prelude.
file(GLOB files ${CMAKE_CURRENT_LIST_DIR}/preludes/*.h)
set(code "#include \"neutral_text.hpp\"\n\nstd::string_view gimbal::hal::backend::prelude(std::string_view name) {\n")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND code "  if (name == \"${name}\") return R\"prelude(${text})prelude\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return {};\n}\n")
