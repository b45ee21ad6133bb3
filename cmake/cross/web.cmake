# WebAssembly, with Emscripten and the libraries that scripts/web has built. That script copies this
# beside them, and says where Emscripten is.
set(EMSCRIPTEN_SYSTEM_PROCESSOR wasm32)  # Its default, x86, makes ODE use assembly.
include("${gimbal_emscripten}/cmake/Modules/Platform/Emscripten.cmake")
list(APPEND CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}/needs" "${CMAKE_CURRENT_LIST_DIR}/gimbal")
include("${CMAKE_CURRENT_LIST_DIR}/search.cmake")

# All code that an exception passes through must be built for the browser's own.
set(CMAKE_C_FLAGS_INIT "-fwasm-exceptions -msimd128")
set(CMAKE_CXX_FLAGS_INIT "-fwasm-exceptions -msimd128")
