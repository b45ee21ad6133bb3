// Model files as each renderer draws them.
#include <filesystem>

#include "model_files.hpp"

namespace gimbal::render {
namespace {

class SampleModels : public Studio, protected ModelFiles {
protected:
  void light_for_models() {
    light_evenly(0.5F);
    scene.sun = {.intensity = 1, .shadows = false};
    camera.position = {5, 4, 11};
  }
  /// Fitted to `bounds`, at a time in its first clip.
  Image picture_of(const Model& model, const Bounds& bounds, double seconds) {
    const float scale = 7 / std::max({bounds.size().x, bounds.size().y, bounds.size().z});
    Actor actor(scene, model);
    actor.place({-bounds.center() * scale}, scale);
    if (!model.clips.empty() && seconds > 0) actor.play(0, seconds);
    return shoot();
  }
  void show(const std::string& path) {
    const Model model = load_model(path);
    EXPECT_TRUE(model.warnings.empty()) << path;
    picture_of(model, model.bounds(), 0);
  }
};

TEST_P(SampleModels, AllShow) {
  GIMBAL_NEED_DATA(models, "models");
  light_for_models();
  const Image nothing = shoot();
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(models)) {
    const std::string type = entry.path().extension().string();
    if (type != ".gltf" && type != ".glb" && type != ".obj" && type != ".stl") continue;
    show(entry.path().string());
    EXPECT_GT(mean_difference(picture, nothing), 0.2) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);

  // Yellow, red, blue and green, from the top left.
  camera.position = {0, 0, 10};
  show(models + "/gltf/TextureCoordinateTest/glTF-Binary/TextureCoordinateTest.glb");
  const auto lit = [&](float x, float y) {
    const Vec3 light = at({x, y, 0});
    return Vec3{float(light.x > 0.4F), float(light.y > 0.4F), float(light.z > 0.4F)};
  };
  EXPECT_EQ(lit(-1, 1), red + green);
  EXPECT_EQ(lit(1, 1), red);
  EXPECT_EQ(lit(-1, -1), blue);
  EXPECT_EQ(lit(1, -1), green);
}

TEST_P(SampleModels, EachGltfCaseLooksAsItsPlainTwin) {
  GIMBAL_NEED_DATA(cases, "gltf-cases");
  light_for_models();
  const Image nothing = shoot();
  for (const char* name : {"instancing", "quantized", "same-names", "second-uv-set", "texture-transform"}) {
    const Model plain = load_model(cases + "/" + name + "-plain.gltf");
    const Model model = load_model(cases + "/" + name + ".gltf");
    EXPECT_TRUE(model.warnings.empty()) << name;
    for (const double seconds : {0.0, 0.3, 0.7}) {
      const Image expected = picture_of(plain, plain.bounds(), seconds);
      EXPECT_GT(mean_difference(expected, nothing), 1) << name;
      EXPECT_LT(mean_difference(picture_of(model, plain.bounds(), seconds), expected), 0.05) << name << ' ' << seconds;
    }
  }
}

TEST_P(SampleModels, EachLooksAsWhatGltfpackMakesOfIt) {
  GIMBAL_NEED_DATA(models, "models");
  if (std::system("command -v gltfpack >/dev/null") != 0) GTEST_SKIP() << "gltfpack is not installed";
  light_for_models();
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(models)) {
    const std::string type = entry.path().extension().string();
    if (type != ".gltf" && type != ".glb" && type != ".obj") continue;
    // gltfpack drops indexed points, covers a concave face with a fan, and loses the materials of an OBJ file.
    if (entry.path().stem() == "Mesh_PrimitiveMode_07" || entry.path().stem() == "concave_polygon") continue;
    const auto load = [&](const std::string& path) {
      Model model = load_model(path);
      if (type == ".obj") std::ranges::fill(model.materials, Model::TexturedMaterial{{.double_sided = true}});
      return model;
    };
    const Model model = load(entry.path());
    setenv("FROM", entry.path().c_str(), 1);
    setenv("TO", (folder / "packed.glb").c_str(), 1);

    for (const std::string flags : {"", "-cc -mi"}) {
      ASSERT_EQ(std::system(("gltfpack -i \"$FROM\" -o \"$TO\" 2>/dev/null " + flags).c_str()), 0) << entry.path();
      const Model packed = load(folder / "packed.glb");
      for (const double seconds : {0.0, 0.4}) {
        const Image expected = picture_of(model, model.bounds(), seconds);
        EXPECT_LT(mean_difference(picture_of(packed, model.bounds(), seconds), expected), 0.3)
            << entry.path() << flags << ' ' << seconds;
      }
    }
    ++count;
  }
  EXPECT_GT(count, 40);
}

GIMBAL_ON_RENDER_BACKENDS(SampleModels);

}  // namespace
}  // namespace gimbal::render
