#include <numbers>
#include <regex>

#include "model_files.hpp"

namespace gimbal::render {
namespace {

class ObjFiles : public testing::Test, protected ModelFiles {
protected:
  static std::string replaced(const std::string& text, const char* pattern, const char* with) {
    return std::regex_replace(text, std::regex(pattern), with);
  }
  static std::string utf16(const std::string& text, bool big_endian) {
    std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
    for (const char letter : text) wide += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
    return wide;
  }
  static const Material& material_of(const Model& model, std::size_t part = 0) {
    return model.materials.at(model.parts.at(part).material).material;
  }

  const std::string obj =
      "mtllib my paint.mtl\no sail\nv 0.5 0 0\nv 0 1.5 0\nv 0 0 -0.5\nvt 0.5 1\nusemtl Material #25\nf 1/1 2/1 3/1\n";
  const std::string mtl = "newmtl other\nKd 0 0 1\nnewmtl Material #25\nKd 1 0.5 0\nd 0.5\n";
};

TEST_F(ObjFiles, EveryWayOfSavingGivesTheSameModel) {
  using Way = std::function<std::string(std::string)>;
  const auto by = [](const char* pattern, const char* with) -> Way {
    return [=](const std::string& text) { return replaced(text, pattern, with); };
  };
  const std::vector<Way> ways{
      by("\n", "\r\n"),
      by("\n", "\r"),
      by("\n$", ""),
      by("\n", "\n \t"),
      by("\n", "  \n\n"),
      by("\n", " # note\n# more \\\n"),
      by("0\\.5", ".5"),
      by("0\\.5", "0,5"),
      by(" 1\\.5", " +15E-1"),
      by("\n(v|f|Kd) ", "\n$1\t  "),
      by(" 2/1", " \\\n 2/1"),
      by("3/1", "-1/-1/"),
      by("$", "\x1a"),
      [](std::string text) {
        std::ranges::transform(text, text.begin(), [](char letter) { return static_cast<char>(std::toupper(letter)); });
        return text;
      },
      [](const std::string& text) { return "\xef\xbb\xbf" + text; },
      [](const std::string& text) { return utf16(text, false); },
      [](const std::string& text) { return utf16(text, true); }};

  for (std::size_t way = 0; way < ways.size(); ++way)
    for (const int which : {1, 2, 3}) {
      SCOPED_TRACE("way " + std::to_string(way) + ", files " + std::to_string(which));
      write("my paint.mtl", which & 1 ? ways[way](mtl) : mtl);
      const Model model = load_model(write("a.obj", which & 2 ? ways[way](obj) : obj));
      EXPECT_EQ(model.corners(), (std::vector<Vec3>{{0.5F, 0, 0}, {0, 1.5F, 0}, {0, 0, -0.5F}}));
      EXPECT_EQ(model.meshes.at(0).uvs.at(2), (Vec2{0.5F, 0}));
      EXPECT_EQ(material_of(model).color, (Color{1, 0.5F, 0, 0.5F}));
      EXPECT_EQ(model.warnings, std::vector<std::string>());
    }
}

TEST_F(ObjFiles, ALibraryNeedsNoNewmtl) {
  write("my paint.mtl", "Kd 0.25\n");
  EXPECT_EQ(material_of(load_model(write("a.obj", obj))).color, (Color{0.25F, 0.25F, 0.25F}));
  write("my paint.mtl", "newmtl other\n");
  EXPECT_TRUE(warns(load_model(folder / "a.obj"), "'Material #25' is in no library"));
}

TEST_F(ObjFiles, MapsKeepTheirOptions) {
  save_png(folder / "wood grain.png", {2, 1, {9, 9, 9, 255, 9, 9, 9, 255}});
  save_png(folder / "holes.png", {2, 1, {0, 0, 0, 255, 255, 255, 255, 255}});
  save_png(folder / "bumps.png", {1, 1, {128, 128, 255, 255}});
  write("my paint.mtl",
        "newmtl Material #25\nmap_Kd -s 2 4 1 -clamp on wood grain.png\nmap_d holes.png\nmap_Bump -bm 0.5 bumps.png\n");
  const Model model = load_model(write("a.obj", obj));
  const Model::TexturedMaterial& surface = model.materials.at(0);
  EXPECT_EQ(surface.material.color_uvs, (UvMap{.scale = {2, 4}, .offset = {0, -3}}));
  EXPECT_EQ(surface.material.alpha, Alpha::mask);
  EXPECT_EQ(surface.material.color, Color{});
  EXPECT_EQ(surface.material.normal_scale, 0.5F);
  EXPECT_EQ(model.textures.at(surface.color_texture).options.sampler.wrap_u, hal::Wrap::clamp);
  EXPECT_FALSE(model.textures.at(surface.normal_texture).options.srgb);
}

// A star of n points, with radii 1 and r, has the area n r sin(pi / n).
TEST_F(ObjFiles, ConcaveFacesOfAnySizeAreCoveredOnce) {
  for (const int points : {2, 3, 128, 700})
    for (const int first : {0, 1}) {
      std::string text, face = "f";
      for (int i = 0; i < 2 * points; ++i) {
        const double angle = std::numbers::pi * (i + first) / points, radius = (i + first) % 2 == 0 ? 1 : 0.3;
        text +=
            "v " + std::to_string(radius * std::cos(angle)) + " 0 " + std::to_string(radius * std::sin(angle)) + "\n";
        face += " " + std::to_string(i + 1);
      }
      const std::vector<Vec3> at = load_model(write("star.obj", text + face + "\n")).corners();
      double area = 0;
      for (std::size_t i = 0; i < at.size(); i += 3) area += length(cross(at[i + 1] - at[i], at[i + 2] - at[i])) / 2;
      EXPECT_NEAR(area, points * 0.3 * std::sin(std::numbers::pi / points), 1e-3) << points;
    }
}

TEST_F(ObjFiles, SmoothingGroupsGiveNormals) {
  const std::string roof = "v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n";
  const Mesh smooth = load_model(write("a.obj", roof + "s 1\nf 1 2 3\nf 2 1 4\n")).meshes.at(0);
  EXPECT_TRUE(close_to(smooth.normals.at(smooth.indices.at(0)), {0, 1, 0}));
  const Mesh sharp = load_model(write("a.obj", roof + "s 1\nf 1 2 3\ns off\nf 2 1 4\n")).meshes.at(0);
  EXPECT_TRUE(close_to(sharp.normals.at(sharp.indices.at(0)), normalize({1, 1, 0})));
  EXPECT_TRUE(close_to(sharp.normals.at(sharp.indices.at(3)), normalize({-1, 1, 0})));
}

TEST_F(ObjFiles, FortyThousandObjectsKeepTheirOwnVertices) {
  std::string text;
  for (int i = 0; i < 40'000; ++i)
    text += "o n" + std::to_string(i) + "\nv 0 0 " + std::to_string(i) + "\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\n";
  const Model model = load_model(write("many.obj", text));
  ASSERT_EQ(model.parts.size(), 40'000U);
  EXPECT_EQ(model.nodes[model.parts.back().node].name, "n39999");
  EXPECT_EQ(model.points().size(), 120'000U);
}

TEST_F(ObjFiles, WhatIsBrokenIsNamed) {
  const std::string points = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\n";
  EXPECT_TRUE(refused("a.obj", points + "v 1 2", "line 5"));
  EXPECT_TRUE(refused("a.obj", points + "f 1 2 3\nf 2 3", "cut short"));
  EXPECT_TRUE(refused("a.obj", points + "f 1 2 x\n", "'x' for a corner"));
  EXPECT_TRUE(refused("a.obj", points + "f 0 1 2\n", "out of range"));
  EXPECT_TRUE(refused("a.obj", points + "f 1 2 -9\n", "out of range"));
  EXPECT_TRUE(refused("a.obj", utf16(points, false).substr(2), "UTF-16"));
  EXPECT_TRUE(warns(load_model(write("a.obj", points + "f 1 2 3")), "may be cut short"));
  EXPECT_TRUE(warns(load_model(write("a.obj", points)), "no faces"));
}

}  // namespace
}  // namespace gimbal::render
