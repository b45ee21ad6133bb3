#include "shader_check.hpp"

#include <gimbal/backend_kit/languages.hpp>

#include "spirv.hpp"

#include <fmt/format.h>
#include <gimbal/hal/error.hpp>

#include <sstream>

namespace gimbal::hal::backend {

std::optional<ShaderFault> check_as_shader(const detail::KernelSource& source) {
  const bool es = !source.uses_doubles && !source.uses_int64;
  const std::string text = kit::glsl_kernel(source, {.vulkan = !es, .es = es});
  try {
    if (es) check_glsl_es(text, ShaderKind::compute);
    if (!es) compile_spirv(text, ShaderKind::compute);
    return std::nullopt;
  } catch (const Error& error) {
    // An error reads "ERROR: file number:line: message".
    const std::string log = error.what();
    std::istringstream words(log.substr(std::min(log.size(), log.find("ERROR:"))));
    std::string message;
    ShaderFault fault;
    std::uint32_t file = 0;
    char colon = 0;
    if (!std::getline(words >> message >> file >> colon >> fault.line >> colon >> std::ws, message)) message = log;
    const std::string legend = fmt::format("// File {} is \"", file);
    if (const std::size_t found = text.rfind(legend); found != std::string::npos) {
      const std::size_t start = found + legend.size();
      fault.file = text.substr(start, text.find("\"\n", start) - start);
    }
    fault.message = fmt::format("as {}: {}", es ? "GLSL ES" : "GLSL", message);
    return fault;
  }
}

}  // namespace gimbal::hal::backend
