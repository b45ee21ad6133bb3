#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>

#include "model_files.hpp"

namespace gimbal::render {
namespace {

using nlohmann::json;

/// A file of one triangle on one node, to add to.
class GltfFiles : public testing::Test, protected ModelFiles {
protected:
  GltfFiles() { primitive()["attributes"]["POSITION"] = accessor<float>("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0}); }

  json& primitive() { return gltf["meshes"][0]["primitives"][0]; }

  /// Integers are normalised, unless they are single.
  template <class T> std::size_t accessor(const std::string& type, const std::vector<T>& values) {
    const std::size_t width = type == "SCALAR" ? 1 : type.back() - '0';
    const int component = std::is_same_v<T, float> ? 5126 : 5118 + 2 * int(sizeof(T)) + int(std::is_unsigned_v<T>);
    gltf["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", buffer.size()}, {"byteLength", values.size() * sizeof(T)}});
    gltf["accessors"].push_back({{"bufferView", gltf["bufferViews"].size() - 1},
                                 {"componentType", component},
                                 {"type", type},
                                 {"count", values.size() / width},
                                 {"normalized", std::is_integral_v<T> && width > 1}});
    buffer.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return gltf["accessors"].size() - 1;
  }
  void animate(const char* path, const char* interpolation, const std::vector<float>& times, std::size_t values) {
    gltf["animations"].push_back(
        {{"samplers", {{{"input", accessor("SCALAR", times)}, {"output", values}, {"interpolation", interpolation}}}},
         {"channels", {{{"sampler", 0}, {"target", {{"node", 0}, {"path", path}}}}}}});
  }

  std::string text() {
    write("a b+c.bin", buffer);
    gltf["buffers"] = {{{"uri", "a%20b+c.bin"}, {"byteLength", buffer.size()}}};
    return gltf.dump();
  }
  Model load() { return load_model(write("a.gltf", text())); }

  json gltf = json::parse(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]})");
  std::string buffer;
  Scene scene;
};

TEST_F(GltfFiles, ExtensionsThatAreLackedAreNamed) {
  gltf["extensionsUsed"] = {"KHR_texture_transform", "ACME_fur"};
  EXPECT_EQ(load().warnings, std::vector<std::string>{"the extension ACME_fur is left out"});
  gltf["extensionsRequired"] = {"KHR_texture_transform", "ACME_fur"};
  EXPECT_TRUE(refused("a.gltf", text(), "requires the extension ACME_fur"));
}

TEST_F(GltfFiles, OnlyTheDefaultSceneIsShown) {
  gltf["nodes"].push_back({{"mesh", 0}, {"translation", {0, 0, 5}}});
  gltf["scenes"].push_back({{"nodes", {1}}});
  gltf["scene"] = 1;
  EXPECT_EQ(load().corners(), (std::vector<Vec3>{{0, 0, 5}, {1, 0, 5}, {0, 1, 5}}));
}

TEST_F(GltfFiles, PrimitivesTakeOnlyTheVerticesThatTheyUse) {
  std::vector<float> numbers(3000);
  std::iota(numbers.begin(), numbers.end(), 0.F);
  primitive()["attributes"]["POSITION"] = accessor("VEC3", numbers);
  primitive()["indices"] = accessor<std::uint16_t>("SCALAR", {900, 2, 7, 5});
  primitive()["mode"] = 5;
  const Model model = load();
  EXPECT_EQ(model.meshes.at(0).positions.size(), 4U);
  std::vector<float> order;
  for (const Vec3 corner : model.corners()) order.push_back(corner.x / 3);
  EXPECT_EQ(order, (std::vector<float>{900, 2, 7, 2, 5, 7}));
}

// The cubic t^3 over two seconds has the slopes 0 and 12 at its ends.
TEST_F(GltfFiles, CubicKeysFollowTheirCurve) {
  animate("translation", "CUBICSPLINE", {0, 2},
          accessor<float>("VEC3", {9, 9, 9, 0, 0, 0, 0, 1, 0, 12, 1, 0, 8, 2, 0, 9, 9, 9}));
  animate("rotation", "LINEAR", {0, 1}, accessor<std::int16_t>("VEC4", {0, 0, 0, 32767, 0, 0, -23170, 23170}));
  Actor actor(scene, load());
  for (const float t : {0.0F, 0.5F, 1.7F}) {
    actor.play(0, t);
    EXPECT_TRUE(close_to(actor.node_matrix(0) * Vec3{}, {t * t * t, t, 0}, 1e-5F));
  }
  actor.play(1, 1 / 3.0);
  EXPECT_TRUE(close_to(actor.node_matrix(0) * Vec3{1, 0, 0}, {std::sqrt(0.75F), -0.5F, 0}, 1e-4F));
}

TEST_F(GltfFiles, MorphTargetsHaveWeightsNamesAndKeys) {
  const std::size_t lift = accessor<float>("VEC3", {0, 0, 0, 0, 0, 0, 0, 2, 0});
  // The second is sparse, with nothing under it.
  const std::size_t at = accessor<std::uint8_t>("SCALAR", {1}), by = accessor<float>("VEC3", {4, 0, 0});
  gltf["accessors"].push_back(
      {{"componentType", 5126},
       {"type", "VEC3"},
       {"count", 3},
       {"sparse",
        {{"count", 1}, {"indices", {{"bufferView", at}, {"componentType", 5121}}}, {"values", {{"bufferView", by}}}}}});
  primitive()["targets"] = {{{"POSITION", lift}}, {{"POSITION", by + 1}}};
  gltf["meshes"][0]["weights"] = {0.5, 0};
  gltf["meshes"][0]["extras"]["targetNames"] = {"lift", "stretch"};
  animate("weights", "LINEAR", {0, 1}, accessor<float>("SCALAR", {0, 0, 1, 0.5F}));

  const Model model = load();
  EXPECT_EQ(model.bounds().upper, (Vec3{1, 2, 0}));
  EXPECT_EQ(model.morphs.at(0).at(1).name, "stretch");
  EXPECT_EQ(model.morphs[0][1].shifts.at(0).position, (Vec3{4, 0, 0}));
  EXPECT_EQ(model.clips.at(0).channels.at(0).weights.at(1).at(1).value, 0.5F);
}

TEST_F(GltfFiles, MaterialsKeepTheirMapsAndSamplers) {
  save_png(folder / "p.png", {1, 1, {1, 2, 3, 4}});
  gltf.update(json::parse(R"({"images": [{"uri": "p.png"}], "textures": [{"source": 0, "sampler": 0}],
    "samplers": [{"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648}],
    "materials": [{"emissiveFactor": [1, 0.5, 0], "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
                   "occlusionTexture": {"index": 0, "strength": 0.25, "extensions": {"KHR_texture_transform":
                                        {"texCoord": 1, "offset": [1, 2], "rotation": 3, "scale": [4, 5]}}}},
                  {"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}}]})"));
  const Model model = load();
  const Material& lit = model.materials.at(0).material;
  EXPECT_EQ(lit.emissive, (Color{4, 2, 0}));
  EXPECT_EQ(lit.occlusion_strength, 0.25F);
  EXPECT_EQ(lit.occlusion_uvs, (UvMap{true, {4, 5}, 3, {1, 2}}));
  EXPECT_TRUE(model.materials.at(1).material.unlit);
  EXPECT_EQ(model.materials[1].material.emissive, (Color{0, 0, 0}));

  const TextureOptions& options = model.textures.at(0).options;
  EXPECT_FALSE(options.srgb || options.mipmaps);
  EXPECT_EQ(std::tuple(options.sampler.filter, options.sampler.wrap_u, options.sampler.wrap_v),
            std::tuple(hal::Filter::nearest, hal::Wrap::clamp, hal::Wrap::mirror));
}

TEST_F(GltfFiles, LightsAndCamerasFollowTheirNodes) {
  gltf.update(json::parse(R"({"cameras": [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}],
    "extensions": {"KHR_lights_punctual": {"lights": [{"type": "spot", "intensity": 10, "range": 7, "spot": {"outerConeAngle": 0.3}}]}},
    "nodes": [{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [3, 0, 0], "rotation": [0, 0.70710678, 0, 0.70710678],
              "extensions": {"KHR_lights_punctual": {"light": 0}}}]})"));
  Actor actor(scene, load());
  const Light& light = actor.model().lamps.at(0).light;
  EXPECT_EQ(std::tuple(light.kind, light.range, light.outer_angle), std::tuple(LightKind::spot, 7.F, 0.3F));
  EXPECT_FLOAT_EQ(light.intensity, 10 / std::numbers::pi_v<float>);

  actor.place({{0, 1, 0}}, 2);
  const Camera camera = actor.camera(0);
  EXPECT_TRUE(close_to(camera.position, {6, 1, 0}));
  EXPECT_TRUE(close_to(camera.target, {1, 1, 0}));
  EXPECT_EQ(camera.fov_y, 0.5F);
}

TEST_F(GltfFiles, DracoGivesWhatThePlainFileHolds) {
  const std::string models = "/usr/share/assimp/models/glTF2/";
  if (!std::filesystem::exists(models)) GTEST_SKIP() << "Debian's assimp-testmodels is not installed";
  const Model packed = load_model(models + "draco/2CylinderEngine.gltf");
  const Model plain = load_model(models + "2CylinderEngine-glTF-Binary/2CylinderEngine.glb");
  EXPECT_EQ(packed.parts.size(), plain.parts.size());
  EXPECT_TRUE(close_to(packed.bounds().size(), plain.bounds().size(), 0.5F));
  EXPECT_FALSE(packed.meshes.at(0).normals.empty());
}

TEST_F(GltfFiles, AnyNumberMayBeWrong) {
  primitive()["indices"] = accessor<std::uint16_t>("SCALAR", {0, 1, 2});
  primitive()["attributes"]["JOINTS_0"] = accessor<std::uint8_t>("VEC4", std::vector<std::uint8_t>(12));
  primitive()["attributes"]["WEIGHTS_0"] = accessor<std::uint8_t>("VEC4", std::vector<std::uint8_t>(12, 60));
  primitive()["targets"] = {{{"POSITION", 0}}};
  gltf["skins"] = {{{"joints", {0}}}};
  gltf["nodes"][0]["skin"] = 0;
  gltf["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] = 0;
  animate("scale", "STEP", {0, 1, 2}, 0);
  const json whole = json::parse(text());
  const json places = whole.flatten();

  int refusals = 0;
  for (const auto& place : places.items())
    for (const json& wrong :
         {json(-1), json(-7), json(1), json(2'000'000'000), json(1e300), json("x"), json::array()}) {
      json damaged = whole;
      damaged[json::json_pointer(place.key())] = wrong;
      try {
        Actor actor(scene, load_model(write("a.gltf", damaged.dump())));
        if (!actor.model().clips.empty()) actor.play(0, 0.5);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::bad_file) << place.key() << ": " << error.what();
        ++refusals;
      }
    }
  EXPECT_GT(refusals, 200);

  gltf["accessors"][0] = {{"componentType", 5126}, {"type", "VEC3"}, {"count", 2'000'000'000}};
  primitive() = {{"attributes", {{"POSITION", 0}}}};
  EXPECT_TRUE(refused("a.gltf", text(), "the limit"));
}

}  // namespace
}  // namespace gimbal::render
