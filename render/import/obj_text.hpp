#pragma once

#include "import.hpp"

// tinyobjloader reads only the plainest OBJ and MTL, and takes anything else for a zero. These make a file plain.
namespace gimbal::render::detail {

/// The name of a material whose library does not give it one.
inline constexpr std::string_view unnamed_material = "\x01";

/// An OBJ file with one statement a line, keywords in lower case, no comments, and names without blanks.
struct PlainObj {
  std::string text;
  std::vector<std::string> libraries;     ///< What follows each `mtllib`. Those lines are not in the text.
  std::set<std::string> materials;        ///< That it uses.
  std::vector<std::uint32_t> face_sizes;  ///< Some versions of the library count only to 255.
};

/// Throws on a vertex that is not three numbers, or a face that is not three corners.
PlainObj plain_obj(std::string_view text, Draft& draft);
/// The same for a library. Each material starts with -1 for the colour and the roughness, to show if it sets none.
std::string plain_mtl(std::string_view text, Draft& draft);

}  // namespace gimbal::render::detail
