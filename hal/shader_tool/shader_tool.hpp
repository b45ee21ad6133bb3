#pragma once

#include <gimbal/hal/graphics.hpp>

#include <string>
#include <vector>

// Turns one GLSL file into a hal::Shader. Failures are Errors that read "FILE:LINE: error: ...".
namespace gimbal::shader_tool {

/// A file with its includes expanded and its comments removed.
struct Source {
  struct Origin {
    std::size_t file = 0;
    std::size_t line = 0;
  };
  std::string text;
  std::vector<std::string> files;  ///< The shader, then what it includes.
  std::vector<Origin> origins;     ///< Of each line of `text`.

  /// "FILE:LINE" for a line of `text`, counted from 1; just the shader's file if there is no such line.
  std::string place(std::size_t line) const;
  /// The offset of a whole word, at or after `from`, or npos.
  std::size_t find_word(std::string_view word, std::size_t from = 0) const;
  [[noreturn]] void refuse_at(std::size_t offset, const std::string& reason) const;
};

/// Each file is included once.
Source load(const std::string& path, const std::vector<std::string>& include_directories);

struct Compiled {
  std::string name;  ///< The file's, without its folder.
  hal::ShaderStage stage = hal::ShaderStage::vertex;
  Source source;
  std::vector<std::uint32_t> spirv;
  std::array<std::uint32_t, hal::max_uniform_blocks> uniform_bytes{};  ///< Up to the end of the last member.
  std::uint32_t texture_mask = 0;
  std::uint32_t input_mask = 0;
  std::uint32_t uint_input_mask = 0;
  std::uint32_t output_mask = 0;
  std::array<std::string, hal::max_textures> samplers;
  std::string wgsl;
  std::string wgsl_problem = "Gimbal was built without Slang and SPIRV-Cross";
};

Compiled compile(const std::string& path, const std::vector<std::string>& include_directories);

/// Fills in the sizes and masks from the SPIR-V, and refuses bindings and locations that the hal does not have.
void reflect(Compiled& shader);

/// Writes NAME.hpp, NAME.cpp and the dependency file NAME.d.
void generate(const Compiled& shader, const std::string& folder, const std::string& name_space);

}  // namespace gimbal::shader_tool
