#include "translate.hpp"
#ifdef GIMBAL_CHECK_SHADERS
#include "shader_check.hpp"
#endif

#include <gtest/gtest.h>

#include <random>

namespace gimbal::kernelc {
namespace {

/// The descriptor of the last kernel in a text.
struct Translated {
  explicit Translated(const std::string& text, const Files& others = {})
      : program(parse_text(text, others)), descriptor(program.kernels.back(), program.kernels.back().per_item) {}
  const hal::detail::KernelSource* operator->() const { return &descriptor.source; }

  Program program;
  kit::Descriptor descriptor;
};

/// The kernel's blocks, which are marked by the literals 101u, 102u and so on, as digits, with | for each barrier.
std::string barriers_of(const std::string& statements) {
  const Translated kernel("kernel(4) void k(In<uint> x) { shared uint s[4]; per_lane uint p; uint u;" + statements +
                          "}");
  std::string pattern;
  for (std::string_view rest = kernel->body; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("BARRIER")) pattern += '|';
    if (rest.starts_with(" 10")) pattern += rest[3];
  }
  return pattern;
}

TEST(Translation, PlacesTheBarriersThatALaneCouldNotice) {
  const std::string write1 = "lanes { s[lane] = 101u; }";
  const std::string write2 = "lanes { s[lane] = 102u; }";
  EXPECT_EQ(barriers_of(write1 + write2), "1|2");
  EXPECT_EQ(barriers_of("lanes { p = x[lane] + 101u; }" + write2), "12");
  EXPECT_EQ(barriers_of("lanes { p = s[0] + 101u; }" + write2), "1|2");
  EXPECT_EQ(barriers_of(write1 + "u = x[0];" + write2), "1|2");
  EXPECT_EQ(barriers_of(write1 + "u = s[0];" + write2), "1||2");
  EXPECT_EQ(barriers_of("u = s[0]; lanes { p = 101u; }" + write2), "1|2");
  EXPECT_EQ(barriers_of("u = s[0]; if (u > 0u)" + write1 + write2), "|1||2");
  EXPECT_EQ(barriers_of("for (;;) {" + write1 + write2 + "u = s[0]; }"), "|1|2|");
  EXPECT_EQ(barriers_of("for (;;) { if (u > 0u)" + write1 + write2 + "u = s[0]; }"), "|1||2|");
  EXPECT_EQ(barriers_of("while (s[0] > 0u)" + write1 + write2), "|1||2");
  EXPECT_EQ(barriers_of("for (;;) { u = s[0]; if (u > 0u) break;" + write1 + "}" + write2), "|1||2");
}

TEST(Translation, MarksOnlyViewsThatEveryItemIndexes) {
  const Translated kernel(
      R"(kernel void k(In<int> a, In<int> b, In<int> c, In<int> d, In<int> e, In<int> f, Out<int> g) {
    int i = a[item] > 0 && b[item] > 0 ? c[item] : d[item + 1u];
    for (; i < 0; ++i) i += e[item];
    if (f[item] == 0) return;
    g[item] = i; })");
  std::string marked;
  for (const auto& parameter : kernel->parameters) marked += parameter.per_item ? parameter.name : "";
  EXPECT_EQ(marked, "af");
}

TEST(Translation, LaysArgumentsOutByStd140) {
  const Translated kernel(
      "struct S { float a; }; kernel void k(float a, In<S> v, float2 b, int c, S d, uint e, double f, float4 g) {}");
  std::vector<std::uint32_t> offsets;
  for (const auto& parameter : kernel->parameters) offsets.push_back(parameter.offset);
  EXPECT_EQ(offsets, (std::vector<std::uint32_t>{0, 0, 8, 16, 32, 48, 56, 64}));
  EXPECT_EQ(kernel->argument_bytes, 80U);
  EXPECT_EQ(kernel->parameters[4].size, 4U);
}

TEST(Translation, KeepsOnlyWhatAKernelUses) {
  const Files files{
      {"lib/b.kernel", "#include \"c.kernel\"\nkernel void theirs() {}\ndouble wide(double x) { return x; }"},
      {"lib/c.kernel", "#include <b.kernel>\nint inner() { return 2; }\nint outer() { return inner(); }"}};
  const Translated kernel(
      "#include <b.kernel>\n#include \"lib/../lib/c.kernel\"\nkernel void k(Out<int> y) { y[0] = outer(); }", files);
  EXPECT_EQ(kernel.program.kernels.size(), 1U);
  EXPECT_EQ(kernel.program.source().paths.size(), 3U);
  EXPECT_NE(kernel->helpers.find("inner"), std::string::npos);
  EXPECT_EQ(kernel->helpers.find("wide"), std::string::npos);
  EXPECT_FALSE(kernel->uses_doubles);
}

TEST(Translation, ExpandsMacrosAsCDoes) {
  const auto expansion = [](const std::string& text) {
    std::string out;
    Source source;
    preprocess({"a", {}, "", [&](const std::string&) { return text; }}, source);
    for (const Token& token : source.tokens) out += fmt::format("{} ", token.text);
    return out;
  };
  EXPECT_EQ(expansion("#define F(x) (x + 1)\nF(F((a, b))) F"), "( ( ( a , b ) + 1 ) + 1 ) F ");
  EXPECT_EQ(expansion("#define A B a\n#define B A b\nA B"), "A b a B a b ");
  EXPECT_EQ(expansion("#define G(x) [x]\n#define F G\nF\n(1)"), "[ 1 ] ");
  EXPECT_EQ(expansion("#define N (1)\n#define J(a, b) a##b\nJ(x, N) N\n#undef N\nN"), "xN ( 1 ) N ");
}

TEST(Translation, IgnoresHowAFileWasSaved) {
  const std::string clean = "#define TWO \\\n 2\n// caf\xc3\xa9\nkernel void k(Out<int> y) {\n  y[item] = TWO;\n}\n";
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : clean.substr(0, clean.size() - 1))
    saved += letter == '\n' ? std::string(" \r\n") : std::string(1, letter);
  EXPECT_EQ(emit_source(parse_text(saved), "a.hpp"), emit_source(parse_text(clean), "a.hpp"));
}

TEST(Translation, GivesDifferentKernelsDifferentIds) {
  std::set<std::uint64_t> ids;
  for (const char* text :
       {"kernel void k(In<int> x) {}", "kernel void k(Out<int> x) {}", "kernel void k(In<uint> x) {}",
        "fast_math kernel void k(In<int> x) {}", "kernel(2) void k(In<int> x) {}",
        "kernel(2) void k(In<int> x) { shared int s[1]; }", "kernel(2) void k(In<int> x) { shared int s[2]; }"})
    EXPECT_TRUE(ids.insert(Translated(text)->id).second) << text;
}

TEST(Translation, PointsAShaderErrorAtItsFileAndLine) {
#ifdef GIMBAL_CHECK_SHADERS
  const Translated kernel("#include <b.kernel>\nkernel void k(Out<int> y) { y[0] = f(); }",
                          {{"lib/b.kernel", "int f() {\n  int a[2];\n  return a[2];\n}"}});
  const auto fault = hal::backend::check_as_shader(kernel.descriptor.source);
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->file, "lib/b.kernel");
  EXPECT_EQ(fault->line, 3U);
  EXPECT_NE(fault->message.find("out of range"), std::string::npos) << fault->message;
#else
  GTEST_SKIP() << "no shader compiler was found when the build was configured";
#endif
}

const char* const fuzz_seed = R"(namespace a::b;
#include <b.kernel>
#define AT(v, i) v[(i) * n##u]
#define nu 2u
struct S { float a[2], b; float4 c; };
const uint size = 4u << 1, twice = size > 2u ? size * 2u : 0x1u;
float f(inout S s, const int i) { switch (i) { case -1: return s.a[i]; default: break; } return dot(s.c, float4(1.5f)); }
template <T, N> fast_math kernel(N) void t(In<T> x, InOut<uint> y, double d) {
  shared T part[N][size]; per_lane uint p, q[2];
  unroll for (uint i = 0u; i < twice; ++i) lanes { p = atomic_add(y[lane], 1u); part[lane][i] = AT(x, lane % 3u); }
  uint total = group_scan(q[1]);
  do { if (y[group] == 0u) continue; else if (!true) return; } while (total-- > ~uint(d * 2.0lf));
}
variant v = t<float, (32u + 32u)>;
kernel void k(Out<float> y, long l) { S s = {{1.0f, 2.0f}, -0.5f, max(to_float4(int4(1)), 0.0f)}; y[item] = f(s, int(l / 2l)); }
const float2 table[2] = {float2(1, 2), float2(0.5f)};
template <U> U first(In<U> x, inout uint i) { while (i < 9) if (x[i++] > 0) return x[i]; return 0; }
variant pick = first<float>;
void stage(In<float> x, Out<float> to) { lanes { uint i = lane; to[lane] = lane > 2 && pick(x, i) > 1 ? x[group] : 0; } }
kernel(8) void m(In<float> x, InOut<half4> h, InOut<fixed_sum> sum, float4 q) {
  shared float near[8]; stage(x, near); float3x3 r = inverse(to_matrix(q)); r[1].zx += table[group % 2]; r[group.y][1] *= 2;
  lanes { h[lane] = half4(smoothstep(0, 1, float4(r * q.wyx, near[0]))); atomic_add(sum[0], q[lane]); print("at {}", q); }
}
)";

std::string mutated(std::string text, std::mt19937& random) {
  const std::string_view seed = fuzz_seed;
  const auto below = [&](std::size_t limit) { return random() % limit; };
  const auto word_start = [&](std::string_view in) {
    return std::min(in.size(), in.find_first_of(" (,[", below(in.size())));
  };
  for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
    const std::size_t kind = below(5);
    const std::size_t at = kind < 3 ? below(text.size()) : word_start(text);
    const std::size_t from = word_start(seed);
    if (kind == 0) text[at] = static_cast<char>(below(256));
    if (kind == 1) text.erase(at, below(8) == 0 ? text.size() : below(12));
    if (kind == 2) text.insert(at, seed.substr(below(seed.size()), below(40)));
    if (kind >= 3)
      text.replace(at, kind == 3 ? 0 : text.find_first_of(" ),;[", at + 1) - at,
                   seed.substr(from, seed.find_first_of(" ),;[", from + 1) - from));
  }
  return text;
}

TEST(Fuzz, AMutatedFileIsTranslatedOrRefusedWithItsLine) {
  const Files files{{"lib/b.kernel", "int g() { return 1; }"}};
  ASSERT_EQ(refusal(fuzz_seed, files), "accepted");
  std::mt19937 random(2024);
  int accepted = 0;
  for (int round = 0; round < 10000; ++round) {
    const std::string text = mutated(fuzz_seed, random);
    try {
      const Program program = parse_text(text, files);
      ASSERT_FALSE(emit_header(program).empty() || emit_source(program, "a.hpp").empty());
      ++accepted;
    } catch (const Error& error) {
      const std::string_view message = error.what();
      ASSERT_EQ(error.code(), ErrorCode::compile_failed) << text;
      const std::size_t digit = message.find(".kernel:") + 8;
      ASSERT_TRUE(digit > 8 && message[digit] >= '1' && message[digit] <= '9') << message << "\n" << text;
    }
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace gimbal::kernelc
