// SPIRV-Cross writes HLSL, which parts each texture from its sampler, and Slang makes WGSL of that. This file only fits
// the two together.
#include "shader_to_wgsl.hpp"

#include <fmt/format.h>
#include <slang.h>
#include <spirv_hlsl.hpp>

#include <array>
#include <memory>
#include <regex>
#include <set>

namespace gimbal::hal::backend {
namespace {

using spirv_cross::SPIRType;

class Hlsl final : public spirv_cross::CompilerHLSL {
public:
  explicit Hlsl(const std::vector<std::uint32_t>& spirv) : CompilerHLSL(spirv) {
    Options options;
    options.shader_model = 50;
    options.point_size_compat = true;
    set_hlsl_options(options);

    // With a prefix, none of the shader's names meets a word of Slang's, or one that this file adds.
    const auto is_own = [](const std::string& name) { return !name.empty() && !name.starts_with("gl_"); };
    for (std::uint32_t id = 1; id < get_current_id_bound(); ++id) {
      if (is_own(get_name(id))) set_name(id, "own" + get_name(id));
      for (std::uint32_t member = 0; is_own(get_member_name(id, member)); ++member)
        set_member_name(id, member, "own" + get_member_name(id, member));
    }
  }

  bool is_vertex() const { return get_execution_model() == spv::ExecutionModelVertex; }

  /// The names of the arrays of scalars that stand in uniform blocks.
  std::set<std::string> spaced_arrays() {
    std::set<std::string> names;
    ir.for_each_typed_id<SPIRType>([&](std::uint32_t, const SPIRType& type) {
      for (std::uint32_t i = 0; i < type.member_types.size(); ++i) {
        const SPIRType& member = get_type(type.member_types[i]);
        if (has_decoration(type.member_types[i], spv::DecorationArrayStride) && is_scalar(member))
          names.insert(get_member_name(type.self, i));
      }
    });
    return names;
  }

  /// Follows `compile`. The entry that SPIRV-Cross writes passes matrices, arrays and structs between stages, which
  /// WGSL cannot.
  std::string flat_entry() {
    const spirv_cross::ShaderResources resources = get_shader_resources();
    for (const auto& input : resources.stage_inputs) add_variable(inputs_, input);
    for (const auto& output : resources.stage_outputs) add_variable(outputs_, output);

    add_built_in(inputs_, spv::BuiltInVertexIndex, "uint", "SV_VertexID");
    add_built_in(inputs_, spv::BuiltInInstanceIndex, "uint", "SV_InstanceID");
    add_built_in(inputs_, spv::BuiltInFragCoord, "float4", "SV_Position");
    add_built_in(inputs_, spv::BuiltInFrontFacing, "bool", "SV_IsFrontFace");
    add_built_in(outputs_, spv::BuiltInPosition, "float4", "SV_Position");
    add_built_in(outputs_, spv::BuiltInFragDepth, "float", "SV_Depth");

    const bool gives = !outputs_.members.empty();
    return fmt::format("struct Taken {{\n{}}};\nstruct Given {{\n{}}};\n{} main({}) {{\n{}{}_main();\n{}}}\n",
                       inputs_.members, outputs_.members, gives ? "Given" : "void",
                       inputs_.members.empty() ? "" : "Taken gimbal_taken", inputs_.copies,
                       is_vertex() ? "vert" : "frag",
                       gives ? "Given gimbal_given;\n" + outputs_.copies + "return gimbal_given;\n" : "");
  }

private:
  /// One of the entry's two structs, and the statements between it and the shader's variables.
  struct Side {
    bool is_output;
    std::string members;
    std::string copies;
    int count = 0;
  };

  /// Slang lays a block out by std140 itself. SPIRV-Cross would refuse those that HLSL's own rules cannot express.
  void emit_buffer_block(const spirv_cross::SPIRVariable& variable) override {
    auto& block = get<SPIRType>(get<SPIRType>(variable.basetype).self);
    add_resource_name(variable.self);
    emit_struct(block);
    statement("ConstantBuffer<", to_name(block.self), "> ", to_name(variable.self), " : register(b",
              get_decoration(variable.self, spv::DecorationBinding), ");");
  }

  static void add(Side& side, std::string_view type, std::string_view semantic, std::string_view value) {
    const std::string name = fmt::format("m{}", side.count++);
    side.members += fmt::format("{} {} : {};\n", type, name, semantic);
    side.copies += side.is_output ? fmt::format("gimbal_given.{} = {};\n", name, value)
                                  : fmt::format("{} = gimbal_taken.{};\n", value, name);
  }

  void add_built_in(Side& side, spv::BuiltIn built_in, std::string_view type, std::string_view semantic) {
    const spv::StorageClass storage = side.is_output ? spv::StorageClassOutput : spv::StorageClassInput;
    if (!has_active_builtin(built_in, storage)) return;
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the variable has the name that GLSL gives it.
    add(side, type, semantic, CompilerGLSL::builtin_to_glsl(built_in, storage));
  }

  void add_variable(Side& side, const spirv_cross::Resource& variable) {
    std::uint32_t location = get_decoration(variable.id, spv::DecorationLocation);
    add_parts(side, get_pointee_type(get_type(variable.type_id)), to_name(variable.id),
              get_decoration_bitset(variable.id), location);
  }

  void add_parts(Side& side, const SPIRType& type, const std::string& value, const spirv_cross::Bitset& decorations,
                 std::uint32_t& location) {
    if (!type.array.empty() || type.columns > 1) {
      for (std::uint32_t i = 0; i < (type.array.empty() ? type.columns : type.array.back()); ++i)
        add_parts(side, get_type(type.parent_type), fmt::format("{}[{}]", value, i), decorations, location);
    } else if (type.basetype == SPIRType::Struct) {
      for (std::uint32_t i = 0; i < type.member_types.size(); ++i) {
        spirv_cross::Bitset merged = get_member_decoration_bitset(type.self, i);
        merged.merge_or(decorations);
        if (has_member_decoration(type.self, i, spv::DecorationLocation))
          location = get_member_decoration(type.self, i, spv::DecorationLocation);
        add_parts(side, get_type(type.member_types[i]), value + "." + to_member_name(type, i), merged, location);
      }
    } else if (side.is_output && !is_vertex()) {
      // WebGPU wants a value for every channel of the target.
      constexpr std::array padding{", 0, 0, 1", ", 0, 1", ", 1", ""};
      add(side, "float4", fmt::format("SV_Target{}", location++),
          fmt::format("float4({}{})", value, padding[type.vecsize - 1]));
    } else {
      const bool between_stages = side.is_output == is_vertex();
      const bool is_float = type.basetype == SPIRType::Float;
      const bool flat = between_stages && (decorations.get(spv::DecorationFlat) || !is_float);
      const char* mode = flat ? "nointerpolation" : decorations.get(spv::DecorationCentroid) ? "centroid" : "";
      const char* scalar = is_float ? "float" : type.basetype == SPIRType::Int ? "int" : "uint";
      add(side,
          fmt::format("[[vk::location({})]] {} {}{}", location, mode, scalar,
                      type.vecsize > 1 ? std::to_string(type.vecsize) : ""),
          fmt::format("TEXCOORD{}", location), value);
      ++location;
    }
  }

  Side inputs_{false};
  Side outputs_{true};
};

/// In WGSL a texture that is compared has a type of its own. SPIRV-Cross always puts a sampler just after its texture.
std::string with_depth_textures(const std::string& hlsl) {
  const std::regex compared(R"(\b(Texture\w+)<float4>( \w+( : register\(t\d+\);\n|, )SamplerComparisonState))");
  const std::regex size_function(R"((uint\d spvTextureSize\()(Texture(2D|2DArray|Cube))<float4>([^}]*\}\n))");
  return std::regex_replace(std::regex_replace(hlsl, compared, "Depth$1$2"), size_function, "$&$1Depth$2$4");
}

/// Slang pads the scalars of an array in a uniform block, but leaves out the declaration of any temporary that it loads
/// one into. It has no such fault with vectors.
std::string with_spaced_arrays(std::string hlsl, const std::set<std::string>& names) {
  for (const std::string& name : names) {
    const std::regex member(R"(\n    (float|int|uint) ()" + name + R"((\[\d+\])*)\[(\d+)\];(?=[^=(]*?\n\};))");
    hlsl = std::regex_replace(hlsl, member, "\n    Spaced<$1, $4> $2;");
  }
  return R"(struct Spaced<T : __BuiltinArithmeticType, let N : int> {
  vector<T, 4> rows[N];
  __subscript(int i) -> T { get { return rows[i].x; } set { rows[i].x = newValue; } }
};
)" + hlsl;
}

std::string run_slang(const std::string& hlsl, bool vertex) {
  static const std::unique_ptr<SlangSession, decltype(&spDestroySession)> session(spCreateSession(), spDestroySession);
  const std::unique_ptr<SlangCompileRequest, decltype(&spDestroyCompileRequest)> request(
      spCreateCompileRequest(session.get()), spDestroyCompileRequest);
  std::array options{"-target", "wgsl", "-warnings-disable", "39029,39001"};
  spProcessCommandLineArguments(request.get(), options.data(), options.size());

  const int unit = spAddTranslationUnit(request.get(), SLANG_SOURCE_LANGUAGE_HLSL, "shader");
  spAddTranslationUnitSourceString(request.get(), unit, "shader.hlsl", hlsl.c_str());
  spAddEntryPoint(request.get(), unit, "main", vertex ? SLANG_STAGE_VERTEX : SLANG_STAGE_FRAGMENT);
  if (spCompile(request.get()) < 0) throw std::runtime_error(spGetDiagnosticOutput(request.get()));
  return spGetEntryPointSource(request.get(), 0);
}

}  // namespace

std::string shader_to_wgsl(const std::vector<std::uint32_t>& spirv) {
  Hlsl writer(spirv);
  std::string hlsl = writer.compile();
  hlsl.erase(hlsl.rfind('\n', hlsl.rfind(" main(")));
  hlsl = with_spaced_arrays(with_depth_textures(hlsl), writer.spaced_arrays()) + writer.flat_entry();
  std::string wgsl = run_slang(hlsl, writer.is_vertex());

  if (hlsl.find("precise float4 gl_Position") != std::string::npos)
    wgsl.insert(wgsl.find("@builtin(position)"), "@invariant ");

  // Slang cuts the number of a layer down to an integer, where GLSL rounds it.
  const std::regex layer(R"((_sampler_\d+\), \(\((.+?)\)\)\.xy, i32\()(\(\(\2\)\)\.z))");
  wgsl = std::regex_replace(wgsl, layer, "$1 0.5f + $3");

  // Slang leaves a sampler at its texture's binding.
  for (int binding = 4; binding < 16; ++binding) {
    const std::regex sampler(fmt::format(R"(@binding\({}\)( @group\(0\) var \w+ : sampler))", binding));
    wgsl = std::regex_replace(wgsl, sampler, fmt::format("@binding({})$1", binding + 16));
  }

  // GLSL lets a shader sample in a branch that not all pixels take.
  return "diagnostic(off, derivative_uniformity);\ndiagnostic(off, chromium.unreachable_code);\n" + wgsl;
}

}  // namespace gimbal::hal::backend
