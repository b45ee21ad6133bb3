# cmake -DFOLDER=... -DFUNCTION=a::b -DOUTPUT=... -P embed_text.cmake
# Writes a C++ file that defines `std::string_view a::b(std::string_view name)`: the text of that file of the folder, which
# is named without its extension.
file(GLOB files ${FOLDER}/[a-z]*)
string(REGEX MATCH "(.+)::(.+)" _ ${FUNCTION})
set(code "#include <string_view>\n\nnamespace ${CMAKE_MATCH_1} {\nstd::string_view ${CMAKE_MATCH_2}(std::string_view name) {\n")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND code "  if (name == \"${name}\") return R\"embedded(${text})embedded\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return {};\n}\n}\n")
