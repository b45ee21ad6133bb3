#include <assimp/scene.h>

#include <assimp/Exporter.hpp>
#include <assimp/Importer.hpp>
#include <filesystem>
#include <fstream>

#include "studio.hpp"

namespace gimbal::render {
namespace {

class Import : public testing::Test {
protected:
  std::string write(const std::string& name, const std::string& contents) const {
    std::ofstream(folder / name, std::ios::binary) << contents;
    return folder / name;
  }
  testing::AssertionResult refused(const std::string& name, const std::string& contents,
                                   const std::string& words) const {
    return test::fails_with(ErrorCode::bad_file, words, [&] { load_model(write(name, contents)); });
  }

  test::TemporaryFolder folder;
  const std::string wedge =
      "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\nf 1/1 3/2 4/3\n";
  const std::string cloud =
      "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n0 0 0 255 128 0\n1 2 3 0 0 0\n";
};

TEST_F(Import, EveryFormatKeepsItsShape) {
  Assimp::Importer importer;
  const aiScene* source = importer.ReadFile(write("wedge.obj", wedge), 0);
  for (const auto& [format, name] : {std::pair{"fbxa", "b.FBX"},
                                     {"collada", "c.dae"},
                                     {"ply", "d.ply"},
                                     {"plyb", "e.ply"},
                                     {"stl", "f.stl"},
                                     {"stlb", "g.stl"},
                                     {"glb2", "h ♻.glb"}}) {
    ASSERT_EQ(Assimp::Exporter().Export(source, format, folder / name), aiReturn_SUCCESS);
    const Model model = load_model(folder / name);
    EXPECT_TRUE(close_to(model.bounds().upper, {1, 2, 3}, 1e-5F)) << name;
    EXPECT_EQ(model.meshes.at(0).indices.size(), 6U) << name;
    EXPECT_TRUE(model.warnings.empty()) << name;
  }
}

/// Binary FBX, written here because that of Assimp 5.2.5 is malformed.
struct FbxNode {
  std::string name;
  std::vector<std::string> values;
  std::vector<FbxNode> children;

  template <class... T> static std::string bytes(const std::string& tag, T... numbers) {
    return (tag + ... + std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers));
  }
  static std::string text(const std::string& words) { return bytes("S", int(words.size())) + words; }

  void append_to(std::string& file) const {
    std::string packed;
    for (const std::string& value : values) packed += value;
    const std::size_t start = file.size();
    file += bytes("", 0, int(values.size()), int(packed.size()), char(name.size())) + name + packed;
    for (const FbxNode& child : children) child.append_to(file);
    if (!children.empty()) file.append(13, '\0');
    file.replace(start, 4, bytes("", int(file.size())));
  }
};

TEST_F(Import, BinaryFbxIsRead) {
  using N = FbxNode;
  const auto id = [](std::int64_t number) { return N::bytes("L", number); };
  const N geometry{"Geometry",
                   {id(1), N::text("g"), N::text("Mesh")},
                   {{"Vertices", {N::bytes("d", 9, 0, 72, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0)}},
                    {"PolygonVertexIndex", {N::bytes("i", 3, 0, 12, 0, 1, ~2)}}}};
  const N model{"Model", {id(2), N::text("m"), N::text("Mesh")}, {{"Version", {N::bytes("I", 232)}}}};
  std::string file = N::bytes("Kaydara FBX Binary  ", '\0', '\x1a', '\0', 7400);
  for (const N& node :
       {N{"FBXHeaderExtension", {}, {{"FBXVersion", {N::bytes("I", 7400)}}}}, N{"Objects", {}, {geometry, model}},
        N{"Connections", {}, {{"C", {N::text("OO"), id(2), id(0)}}, {"C", {N::text("OO"), id(1), id(2)}}}}})
    node.append_to(file);
  EXPECT_EQ(load_model(write("a.fbx", file + std::string(13, '\0'))).bounds().upper, (Vec3{1, 2, 3}));
}

TEST_F(Import, FilesWithZUpStandUpright) {
  Assimp::Importer importer;
  const aiScene* source = importer.ReadFile(write("wedge.obj", wedge), 0);
  const std::string axis = R"("UpAxis", "int", "Integer", "", )";
  for (const auto& [format, name, from, to] :
       {std::tuple<const char*, const char*, std::string, std::string>{"collada", "z.dae", "Y_UP", "Z_UP"},
        {"fbxa", "z.fbx", axis + "1", axis + "2"}}) {
    Assimp::Exporter exporter;
    const aiExportDataBlob* blob = exporter.ExportToBlob(source, format);
    std::string text(static_cast<const char*>(blob->data), blob->size);
    const Bounds bounds = load_model(write(name, text.replace(text.find(from), from.size(), to))).bounds();
    EXPECT_TRUE(close_to(bounds.upper, {1, 3, 0}, 1e-5F)) << name;
  }
}

TEST_F(Import, PointCloudsKeepTheirColours) {
  const Model model = load_model(write("cloud.ply", cloud));
  EXPECT_EQ(model.meshes.at(0).topology, Topology::points);
  EXPECT_EQ(model.meshes[0].colors.at(0), rgb(0xff8000));
  EXPECT_EQ(model.materials[model.parts.at(0).material].material.color, Color{});
  EXPECT_EQ(load_model(write("cloud.obj", "v 0 0 0\nv 1 2 3\n")).points().size(), 2U);
}

TEST_F(Import, AModelsCornersAreThoseOfItsTrianglesWhereItsNodesPutThem) {
  Model model = load_model(write("parts.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 5 5 5\no rope\nl 1 4\no sail\nf 1 2 3\n"));
  model.nodes.at(0).pose.position.z = 2;
  EXPECT_EQ(model.corners(), (std::vector<Vec3>{{0, 0, 2}, {1, 0, 2}, {0, 1, 2}}));
}

TEST_F(Import, APlyFileNeedsNoLastLineEnd) {
  const Model model = load_model(write("cloud.ply", cloud.substr(0, cloud.size() - 1)));
  EXPECT_EQ(model.meshes.at(0).positions, (std::vector<Vec3>{{0, 0, 0}, {1, 2, 3}}));
}

TEST_F(Import, FilesFromWindowsReadAsCleanOnes) {
  save_png(folder / "Bark Ä.png", {1, 1, {9, 8, 7, 255}});
  write("tree.mtl", "\xef\xbb\xbfnewmtl bark\r\nKd 1 0.5 0\r\nmap_Kd C:\\My Art\\BARK Ä.PNG\r\n");
  const Model model = load_model(write("tree.obj", "\xef\xbb\xbfmtllib tree.mtl\r\nusemtl bark\r\n" + wedge));
  const Model::TexturedMaterial& bark = model.materials[model.parts.at(0).material];
  EXPECT_EQ(bark.material.color.g, 0.5F);
  EXPECT_EQ(model.textures.at(bark.color_texture).image.pixels[0], 9);
  EXPECT_EQ(model.meshes[0].uvs.at(0), (Vec2{0, 1}));
  EXPECT_TRUE(model.warnings.empty());
}

TEST_F(Import, MissingTexturesAndMaterialsAreWarnings) {
  write("m.mtl", "newmtl m\nmap_Kd gone{}.png\n");
  for (const auto& [library, missing] : {std::pair{"m.mtl", "gone{}.png"}, {"lost.mtl", "lost.mtl"}}) {
    const Model model = load_model(write("w.obj", "mtllib " + std::string(library) + "\nusemtl m\n" + wedge));
    ASSERT_EQ(model.warnings.size(), 1U);
    EXPECT_NE(model.warnings[0].find(missing), std::string::npos);
  }
}

TEST_F(Import, BrokenFilesNameTheirCause) {
  EXPECT_TRUE(test::fails_with(ErrorCode::io, "absent.obj", [&] { load_model(folder / "absent.obj"); }));
  EXPECT_TRUE(refused("empty.stl", "", "empty"));
  EXPECT_TRUE(refused("notes.txt", "hello", "not glTF"));
  EXPECT_TRUE(refused("index.obj", wedge + "f 1 2 9\n", "out of range"));
  EXPECT_TRUE(refused("nan.obj", "v nan 0 0\n" + wedge, "not finite"));
  EXPECT_TRUE(refused("head.ply", cloud.substr(0, 50), "cut short"));
  EXPECT_TRUE(refused("body.ply", cloud.substr(0, cloud.size() - 12), "cut short"));
  EXPECT_TRUE(refused("short.glb", "glTF\2", "cut short"));
  EXPECT_TRUE(refused("deep.gltf", "{\"extras\":" + std::string(100000, '['), "limit of 512"));
  EXPECT_TRUE(refused("loop.gltf", R"({"nodes":[{"children":[1]},{"children":[0]}]})", "loop"));
  EXPECT_TRUE(refused("twice.gltf", R"({"nodes":[{"children":[1,1]},{}]})", "more than one parent"));
}

TEST_F(Import, SparseAccessorsSkinsAndStepsFollowTheirSpecification) {
  GIMBAL_NEED_DATA(gltf, "models/gltf");
  EXPECT_EQ(load_model(gltf + "/SimpleSparseAccessor/glTF/SimpleSparseAccessor.gltf").bounds().upper, (Vec3{6, 4, 0}));
  const Model skin = load_model(gltf + "/SimpleSkin/glTF/SimpleSkin.gltf");
  EXPECT_TRUE(close_to(skin.bounds().upper, {0.5F, 2, 0}, 1e-5F));
  Scene scene;
  Actor bent(scene, skin);
  bent.play(0, 1);
  const Model::Joint& tip = skin.parts.at(0).joints.at(1);
  EXPECT_TRUE(close_to(bent.node_matrix(tip.node) * (tip.inverse_bind * Vec3{0, 2, 0}), {-1, 1, 0}, 0.01F));

  // Its first two clips shrink a cube from 1 to 0 in half a second: in a step, and evenly.
  Actor cubes(scene, load_model(gltf + "/InterpolationTest/glTF/InterpolationTest.gltf"));
  for (const auto& [clip, size] : {std::pair{0, 1.0F}, {1, 0.5F}}) {
    cubes.play(clip, 0.25);
    EXPECT_NEAR(cubes.node_matrix(cubes.model().clips[clip].channels.at(0).node).m[0], size, 1e-4F);
  }
}

class SampleModels : public Studio {
protected:
  void show(const std::string& path) {
    Model model = load_model(path);
    EXPECT_TRUE(model.warnings.empty()) << path;
    const Bounds bounds = model.bounds();
    const float scale = 7 / std::max({bounds.size().x, bounds.size().y, bounds.size().z});
    Actor actor(scene, std::move(model));
    actor.place({-bounds.center() * scale}, scale);
    shoot();
  }
};

TEST_P(SampleModels, AllShow) {
  GIMBAL_NEED_DATA(models, "models");
  light_evenly(0.5F);
  scene.sun = {.intensity = 1, .shadows = false};
  camera.position = {5, 4, 11};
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

GIMBAL_ON_RENDER_BACKENDS(SampleModels);

}  // namespace
}  // namespace gimbal::render
