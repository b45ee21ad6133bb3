#include "translate.hpp"

#include <gtest/gtest.h>

namespace gimbal::kernelc {
namespace {

struct Refused {
  std::string code;
  const char* words;
};

/// Each piece of code is put on line 3, between `before` and `after`.
void expect_refusals(const std::string& before, const std::string& after, const std::vector<Refused>& cases) {
  ASSERT_EQ(refusal(before + after), "accepted");
  for (const Refused& each : cases) {
    const std::string message = refusal(fmt::format("// A comment.\n{}\n{}\n{}", before, each.code, after));
    EXPECT_TRUE(message.starts_with("a.kernel:3:") && message.find(each.words) < message.find('\n'))
        << each.code.substr(0, 200) << "\n"
        << message;
  }
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string out;
  while (times-- > 0) out += text;
  return out;
}

const std::string item_kernel =
    "void bump(inout float a, inout float b) {} kernel void k(In<float> x, Out<float> y, InOut<uint> z, float s) { "
    "float f; int i; uint u; float4 v;";
const std::string lane_kernel =
    "kernel(64) void k(InOut<uint> z) { shared uint near[64]; per_lane uint mine; per_lane float real[2]; uint same = "
    "0u;";

TEST(Refusals, WhatWouldDifferBetweenDevices) {
  expect_refusals(item_kernel, "}",
                  {{"i = i % 3;", "unsigned operands only"},
                   {"i %= 3;", "unsigned operands only"},
                   {"f = 0.5;", "write 0.5f"},
                   {"f = 1e3;", "write 1e3f"},
                   {"f = 1f;", "write 1.0f"},
                   {"f = 1e99f;", "too large"},
                   {"i = 0xffffffff;", "too large for int"},
                   {"u = 4294967296u;", "too large for uint"},
                   {"u = 12q;", "not a number"},
                   {"f = (float)i;", "no C casts"},
                   {"f = i;", "must be float, not int"},
                   {"u = u + i;", "does not take uint and int"},
                   {"u = -1;", "must be uint"},
                   {"f = 16777217;", "must be float"},
                   {"if (u) return;", "condition must be bool"},
                   {"bool b = v == v;", "does not take float4 and float4"},
                   {"f = v.xy;", "must be float, not float2"},
                   {"v.xx = v.yz;", "twice"},
                   {"f = v.xy.z;", "no member"},
                   {"f = v[4];", "no component 4"},
                   {"float3x3 m = float3x3(1); v = m * v;", "does not take"},
                   {"print(\"{} {}\", f);", "{}"},
                   {"print(\"{}\", ++i);", "change"},
                   {"v = float4(1.0f, 2.0f, 3.0f);", "takes 4 components"},
                   {"float3 w = float3(v);", "v.xyz"},
                   {"f = min(f, i);", "must be float"},
                   {"u = exp(u);", "takes float, not uint"},
                   {"float g = g;", "its own initial value"},
                   {"float a[2]; float b[2]; a = b;", "only subscripted"},
                   {"float a[3] = {1.0f, 2.0f};", "all 3"},
                   {"float a[u];", "known at build time"},
                   {"bump(f, f);", "two `inout`"},
                   {"bump(f, v.x);", "local variable"},
                   {"float* p;", "no pointers"},
                   {"f = sinh(f);", "not a built-in"},
                   {"f = missing;", "not a variable"},
                   {"f = 1.0f", "expected ';'"},
                   {"break;", "outside any loop"}});
}

TEST(Refusals, ReservedWords) {
  expect_refusals(item_kernel, "}",
                  {{"float class;", "reserved word in C++"},
                   {"float sample;", "'sample' is a reserved word"},
                   {"float global;", "'global' is a reserved word"},
                   {"float threadIdx;", "'threadIdx' is a reserved word"},
                   {"float lane;", "reserved word in the kernel language"},
                   {"float _x;", "reserved"},
                   {"float a__b;", "reserved"}});
}

TEST(Refusals, MisuseOfParameters) {
  expect_refusals(item_kernel, "}",
                  {{"x[item] = 1.0f;", "In view"},
                   {"(x[item]) += 1.0f;", "In view"},
                   {"f = y[item];", "Out view"},
                   {"y[item] += 1.0f;", "Out view"},
                   {"s = 1.0f;", "read-only"},
                   {"f = abs(x);", "only be subscripted"},
                   {"f = x[f];", "index is an int or a uint"},
                   {"f = x[1ul];", "index is an int or a uint"},
                   {"atomic_add(u, 1u);", "in a view or in shared memory"},
                   {"atomic_add(z[0], i);", "must be uint"},
                   {"u = group;", "kernel with lanes"},
                   {"lanes {}", "kernel with lanes"},
                   {"shared float a[4];", "kernel with lanes"}});
}

TEST(Refusals, BreachesOfTheBlockRules) {
  expect_refusals(lane_kernel, "}",
                  {{"near[0] = 1u;", "writes only its own locals"},
                   {"z[0] = 1u;", "writes only its own locals"},
                   {"atomic_add(z[0], 1u);", "writes only its own locals"},
                   {"lanes { same = 1u; }", "a block cannot assign it"},
                   {"lanes { ++same; }", "a block cannot assign it"},
                   {"lanes { return; }", "cannot leave"},
                   {"for (;;) lanes { break; }", "cannot leave"},
                   {"for (;;) lanes { switch (lane) { default: continue; } }", "cannot leave"},
                   {"lanes { lanes {} }", "do not nest"},
                   {"same = lane;", "only inside"},
                   {"same = item;", "without lanes"},
                   {"same = mine;", "only in a block"},
                   {"per_lane uint other = 0u;", "no initialiser"},
                   {"lanes { per_lane uint other; }", "outside"},
                   {"if (true) { shared uint other; }", "top level"},
                   {"shared float3 corners[4];", "layout differs"},
                   {"lanes { group_sum(mine); }", "between the blocks"},
                   {"same = 1u + group_sum(mine);", "whole right side"},
                   {"same = group_sum(mine) + 1u;", "whole right side"},
                   {"group_sum(same);", "takes a `per_lane`"},
                   {"group_sum(real);", "takes a `per_lane`"},
                   {"group_sum(real[same++]);", "takes a `per_lane`"},
                   {"group_sum(real[mine]);", "only in a block"},
                   {"group_rank(real[0]);", "`per_lane` uint"}});
}

TEST(Refusals, Definitions) {
  expect_refusals(
      "struct Loose { float3 a; float2 b; }; struct Deep { float a[2]; }; template <T> kernel void t(In<T> x) {}", "",
      {{"kernel void k(In<Loose> x) {}", "layout differs"},
       {"kernel void k(bool flag) {}", "layout differs"},
       {"kernel void k(Deep deep) {}", "pass it in a view"},
       {"kernel(2048) void k() {}", "1 to 1024 lanes"},
       {"kernel void k() {} kernel void k() {}", "already defined"},
       {"void f(In<float> x) { x[0] = 1; }", "In view"},
       {"void f(Out<float> x) { x[0] = 1; } kernel void k(In<float> x) { f(x); }", "In view"},
       {"void f() { lanes {} } kernel void k() { f(); }", "lanes"},
       {"float f(float x[2]) { return x[0]; }", "`inout`"},
       {"float f(float x) { return f(x); }", "no recursion"},
       {"void f() {} void f(int i) {}", "no overloads"},
       {"float f(float x) { if (x > 0.0f) return x; }", "without returning"},
       {"uint f() { return item; }", "only in a kernel"},
       {"float dot(float x) { return x; }", "built-in"},
       {"float total = 0.0f;", "must be `const`"},
       {"const float table[2] = {sqrt(2.0f), 1};", "built from literals"},
       {"namespace late;", "before the file's definitions"},
       {"variant v = missing<float>;", "no template"},
       {"variant v = t<float, int>;", "takes 1 arguments"},
       {"#if 1", "no #if"},
       {"#error no", "not one of"},
       {"#include <missing.kernel>", "cannot find <missing.kernel>"},
       {"#define F(a, ) a", "must be names"},
       {"/* open", "never closed"},
       {"const int \xc3\xa9 = 1;", "ASCII"}});
}

TEST(Refusals, WhatPassesALimit) {
  expect_refusals(lane_kernel, "}",
                  {{"same = " + repeated("(", 5000) + "1u" + repeated(")", 5000) + ";", "nests more than"},
                   {repeated("{", 5000) + repeated("}", 5000), "nests more than"},
                   {repeated("same = ", 5000) + "1u;", "nests more than"},
                   {"same = " + repeated("1u + ", 5000) + "1u;", "operators in a row"},
                   {"float big[65536][65536];", "at most 256 KiB"},
                   {"per_lane float4 big[2000];", "at most 1024 KiB"}});
  EXPECT_NE(
      refusal("#define F(x) x x\n" + repeated("F(", 40) + ";" + repeated(")", 40)).find("error: with its includes"),
      std::string::npos);
  EXPECT_NE(refusal(std::string(max_file_bytes + 1, ' ')).find("at most 4 MiB"), std::string::npos);
  EXPECT_NE(refusal(std::string("\xff\xfek\0", 4)).find("UTF-16"), std::string::npos);
}

TEST(Refusals, ShowTheLineWithACaret) {
  EXPECT_EQ(refusal("kernel void k(Out<float> y) {\r\n\ty[item] = speed * 2;\r\n}"),
            "a.kernel:2:12: error: 'speed' is not a variable here\n"
            "    2 |  y[item] = speed * 2;\n"
            "      |            ^");
}

TEST(Warnings, NameAVariableThatIsReadButNeverSet) {
  const auto warnings = [](const std::string& body) {
    return parse_text("void set(inout float f) { f = 1; }\nkernel void k(Out<float> y) { float f; " + body + " }")
        .warnings;
  };
  for (const char* body : {"y[0] = f;", "f += 1; y[0] = f;", "y[0] = f; f = 1;"}) {
    ASSERT_EQ(warnings(body).size(), 1U) << body;
    EXPECT_NE(warnings(body)[0].find("warning: 'f' "), std::string::npos) << warnings(body)[0];
  }
  for (const char* body :
       {"", "f = 1; y[0] = f;", "set(f); y[0] = f;", "for (int i = 0; i < 2; ++i) { if (i > 0) y[0] = f; f = 1; }"})
    EXPECT_TRUE(warnings(body).empty()) << body;
}

TEST(Refusals, NameTheIncludedFileAndTheVariant) {
  const Files files{{"lib/t.kernel", "\ntemplate <T> kernel void t(Out<T> y) {\n y[item] = 1.0f; }"}};
  const std::string message = refusal("#include <t.kernel>\nvariant good = t<float>;\n\nvariant bad = t<int>;", files);
  EXPECT_TRUE(message.starts_with("lib/t.kernel:3:")) << message;
  EXPECT_TRUE(message.ends_with("\na.kernel:4:9: note: in variant 'bad'")) << message;
}

}  // namespace
}  // namespace gimbal::kernelc
