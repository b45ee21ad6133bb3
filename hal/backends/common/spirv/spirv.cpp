#include "spirv.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <gimbal/hal/error.hpp>

namespace gimbal::hal::backend {
namespace {

EShLanguage language_of(ShaderKind kind) {
  if (kind == ShaderKind::vertex) return EShLangVertex;
  return kind == ShaderKind::fragment ? EShLangFragment : EShLangCompute;
}

[[noreturn]] void fail_with_log(std::string log) {
  log.erase(log.find_last_not_of(" \n") + 1);
  throw Error(ErrorCode::compile_failed, log);
}

/// Returns no words unless the source is for Vulkan.
std::vector<std::uint32_t> run_glslang(std::string_view source, ShaderKind kind, bool vulkan) {
  static const bool started = glslang::InitializeProcess();
  if (!started) throw Error(ErrorCode::driver, "glslang did not start");

  const EShLanguage language = language_of(kind);
  glslang::TShader shader(language);
  const char* text = source.empty() ? "" : source.data();
  const int length = static_cast<int>(source.size());
  shader.setStringsWithLengths(&text, &length, 1);
  if (vulkan) {
    shader.setEnvInput(glslang::EShSourceGlsl, language, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
  }

  const auto rules = vulkan ? static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules) : EShMsgDefault;
  if (!shader.parse(GetDefaultResources(), vulkan ? 450 : 320, vulkan ? ECoreProfile : EEsProfile, false, false, rules))
    fail_with_log(shader.getInfoLog());

  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) fail_with_log(program.getInfoLog());

  std::vector<std::uint32_t> words;
  if (vulkan) glslang::GlslangToSpv(*program.getIntermediate(language), words);
  return words;
}

}  // namespace

std::vector<std::uint32_t> compile_spirv(std::string_view source, ShaderKind kind) {
  return run_glslang(source, kind, true);
}

void check_glsl_es(std::string_view source, ShaderKind kind) { run_glslang(source, kind, false); }

std::string spirv_compiler_version() {
  const glslang::Version version = glslang::GetVersion();
  return "glslang " + std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch);
}

}  // namespace gimbal::hal::backend
