#include "reserved_words.hpp"

#include <string>

namespace gimbal::kit {
namespace {

// Each word has a space on both sides.
constexpr std::string_view cpp_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default"
    " delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t "
    "while"
    " xor xor_eq NULL errno linux unix ";

constexpr std::string_view glsl_words =
    " active atomic_uint attribute buffer bvec2 bvec3 bvec4 cast centroid coherent common discard dmat2 dmat3 dmat4 "
    "dvec2"
    " dvec3 dvec4 external filter fixed flat fvec2 fvec3 fvec4 half highp hvec2 hvec3 hvec4 image1D image2D image3D"
    " imageBuffer imageCube in input interface invariant ivec2 ivec3 ivec4 layout lowp mat2 mat2x2 mat2x3 mat2x4 mat3"
    " mat3x2 mat3x3 mat3x4 mat4 mat4x2 mat4x3 mat4x4 mediump noinline noperspective out output partition patch precise"
    " precision readonly resource restrict sample sampler sampler1D sampler2D sampler3D samplerBuffer samplerCube "
    "smooth"
    " subroutine superp texture1D texture2D texture3D textureCube uniform uvec2 uvec3 uvec4 varying vec2 vec3 vec4"
    " writeonly ";

constexpr std::string_view opencl_words =
    " complex constant double2 double3 double4 event_t float8 float16 generic global half2 half3 half4 image1d_t"
    " image2d_t image3d_t imaginary int8 int16 intptr_t local long2 long3 long4 pipe ptrdiff_t quad read_only "
    "read_write"
    " sampler_t size_t uchar uint8 uint16 uintptr_t ulong2 ulong3 ulong4 ushort write_only ";

constexpr std::string_view cuda_words = " blockDim blockIdx dim3 gridDim threadIdx warpSize ";

}  // namespace

std::string_view language_reserving(std::string_view word) {
  const std::string spaced = std::string(" ").append(word).append(" ");
  const auto is_in = [&](std::string_view words) { return words.find(spaced) != std::string_view::npos; };
  if (is_in(cpp_words)) return "C++";
  if (is_in(glsl_words) || word.starts_with("gl_")) return "GLSL";
  if (is_in(opencl_words)) return "OpenCL C";
  return is_in(cuda_words) ? "CUDA" : "";
}

}  // namespace gimbal::kit
