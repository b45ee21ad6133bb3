cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# A list of strings as the elements of a JSON array.
function(_gimbal_json_strings result)
  set(items ${ARGN})
  list(TRANSFORM items REPLACE "[\\\"]" "\\\\\\0")
  list(TRANSFORM items REPLACE ".+" "\"\\0\"")
  list(JOIN items ", " text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# gimbal_add_web_page(TARGET [PAGE index.html] [FOLDER dir] [ARGUMENTS words...])
# In a WebAssembly build, makes the program a page in the folder, by default site/ in the build folder, which any static
# host can serve. The program gets the ARGUMENTS, and then those in the page's address. Elsewhere it does nothing.
function(gimbal_add_web_page target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PAGE;FOLDER" ARGUMENTS)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: gimbal_add_web_page(TARGET [PAGE name.html] [FOLDER dir] [ARGUMENTS words...])")
  elseif(NOT EMSCRIPTEN)
    return()
  endif()
  if(NOT arg_PAGE)
    set(arg_PAGE index.html)
  endif()
  if(NOT arg_FOLDER)
    set(arg_FOLDER ${CMAKE_CURRENT_BINARY_DIR}/site)
  endif()

  # The page calls `main` itself, once it has the files. JSPI lets a call wait without blocking the browser.
  set_target_properties(${target} PROPERTIES SUFFIX .js RUNTIME_OUTPUT_DIRECTORY ${arg_FOLDER})
  target_link_options(${target} PRIVATE -sJSPI -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sINVOKE_RUN=0
    -sEXPORTED_RUNTIME_METHODS=callMain,FS -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sINITIAL_MEMORY=64MB
    -Wno-experimental -Wno-version-check)

  set(program ${target})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.html ${arg_FOLDER}/${arg_PAGE} @ONLY)
  foreach(script page input)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script}.js ${arg_FOLDER}/gimbal/${script}.js COPYONLY)
  endforeach()
  _gimbal_json_strings(arguments ${arg_ARGUMENTS})
  file(GENERATE OUTPUT ${arg_FOLDER}/${target}.json
    CONTENT "{\"arguments\": [${arguments}], \"files\": [$<JOIN:$<TARGET_PROPERTY:${target},GIMBAL_WEB_FILES>,$<COMMA>>]}\n")
endfunction()

# gimbal_add_web_files(TARGET FILES files... [AT folder] [DEMO name])
# Follows gimbal_add_web_page, and puts files where the program can open them: at the paths given here, or else in the
# folder AT. With DEMO, they are downloaded only when that demo starts.
function(gimbal_add_web_files target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "AT;DEMO" FILES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "Usage: gimbal_add_web_files(TARGET FILES files... [AT folder] [DEMO name])")
  elseif(NOT EMSCRIPTEN)
    return()
  endif()

  get_target_property(site ${target} RUNTIME_OUTPUT_DIRECTORY)
  foreach(path IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH path OUTPUT_VARIABLE source)
    cmake_path(GET path FILENAME name)
    if(arg_AT)
      set(path ${arg_AT}/${name})
    endif()

    # A number names the copy, since a host may treat some names specially.
    string(MD5 copy ${path})
    configure_file(${source} ${site}/files/${copy}.bin COPYONLY)
    _gimbal_json_strings(entry files/${copy}.bin ${path} ${arg_DEMO})
    set_property(TARGET ${target} APPEND PROPERTY GIMBAL_WEB_FILES "[${entry}]")
  endforeach()
endfunction()

cmake_policy(POP)
