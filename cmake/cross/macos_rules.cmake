# CMake allows run paths only once it has asked a Mac for its version.
set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG "-Wl,-rpath,")
