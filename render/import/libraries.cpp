// Compiles TinyGLTF and tinyobjloader where the platform has only their headers. The build says which.
#ifdef TINYGLTF_IMPLEMENTATION
#include <nlohmann/json.hpp>
#endif

#include <tiny_gltf.h>
#include <tiny_obj_loader.h>
