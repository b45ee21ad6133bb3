#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Exporter.hpp>
#include <assimp/Importer.hpp>
#include <cstring>
#include <filesystem>

#include "model_files.hpp"

namespace gimbal::render {
namespace {

class Import : public testing::Test, protected ModelFiles {
protected:
  /// Writes a wedge in each format, and gives the names. It has no UVs, for which Assimp 6 writes a malformed PLY.
  std::vector<std::string> export_wedges() {
    Assimp::Importer importer;
    const aiScene* source =
        importer.ReadFile(write("wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\nf 1 3 4\n"), 0);

    std::vector<std::string> names;
    for (const auto& [format, name] : {std::pair{"fbxa", "b.FBX"},
                                       {"collada", "c.dae"},
                                       {"ply", "d.ply"},
                                       {"plyb", "e.ply"},
                                       {"stl", "f.stl"},
                                       {"stlb", "g.stl"},
                                       {"glb2", "h ♻.glb"}}) {
      EXPECT_EQ(Assimp::Exporter().Export(source, format, folder / name), aiReturn_SUCCESS);
      names.emplace_back(name);
    }
    return names;
  }

  const std::string wedge =
      "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\nf 1/1 3/2 4/3\n";
  const std::string cloud =
      "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n0 0 0 255 128 0\n1 2 3 0 0 0\n";
};

TEST_F(Import, EveryFormatKeepsItsShape) {
  for (const std::string& name : export_wedges()) {
    const Model model = load_model(folder / name);
    EXPECT_TRUE(close_to(model.bounds().upper, {1, 2, 3}, 1e-5F)) << name;
    EXPECT_EQ(model.meshes.at(0).indices.size(), 6U) << name;
    // Assimp adds optional extensions to a glTF file.
    for (const std::string& warning : model.warnings) EXPECT_TRUE(warning.starts_with("the extension")) << warning;
  }
}

/// Binary FBX, written here because that of Assimp 5.2.5 is malformed.
struct FbxNode {
  std::string name;
  std::vector<std::string> values;
  std::vector<FbxNode> children;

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
  const auto id = [](std::int64_t number) { return bytes("L", number); };
  const N geometry{"Geometry",
                   {id(1), N::text("g"), N::text("Mesh")},
                   {{"Vertices", {bytes("d", 9, 0, 72, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0)}},
                    {"PolygonVertexIndex", {bytes("i", 3, 0, 12, 0, 1, ~2)}}}};
  const N model{"Model", {id(2), N::text("m"), N::text("Mesh")}, {{"Version", {bytes("I", 232)}}}};
  std::string file = bytes("Kaydara FBX Binary  ", '\0', '\x1a', '\0', 7400);
  for (const N& node :
       {N{"FBXHeaderExtension", {}, {{"FBXVersion", {bytes("I", 7400)}}}}, N{"Objects", {}, {geometry, model}},
        N{"Connections", {}, {{"C", {N::text("OO"), id(2), id(0)}}, {"C", {N::text("OO"), id(1), id(2)}}}}})
    node.append_to(file);
  EXPECT_EQ(load_model(write("a.fbx", file + std::string(13, '\0'))).bounds().upper, (Vec3{1, 2, 3}));
}

TEST_F(Import, FilesWithZUpStandUpright) {
  Assimp::Importer importer;
  const aiScene* source = importer.ReadFile(write("wedge.obj", wedge), 0);
  const auto axis = [](const std::string& name, int from, int to) {
    const std::string key = '"' + name + R"(", "int", "Integer", "", )";
    return std::pair{key + std::to_string(from), key + std::to_string(to)};
  };
  using Changes = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [format, name, changes] :
       {std::tuple<const char*, const char*, Changes>{"collada", "z.dae", {{"Y_UP", "Z_UP"}}},
        {"fbxa", "z.fbx", {axis("UpAxis", 1, 2), axis("FrontAxis", 2, 1), axis("FrontAxisSign", 1, -1)}}}) {
    Assimp::Exporter exporter;
    const aiExportDataBlob* blob = exporter.ExportToBlob(source, format);
    std::string text(static_cast<const char*>(blob->data), blob->size);
    for (const auto& [from, to] : changes) text.replace(text.find(from), from.size(), to);
    const Bounds bounds = load_model(write(name, text)).bounds();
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

TEST_F(Import, StlIsReadInAnyCaseAndRefusedWhenCutShort) {
  const std::string facet =
      "FACET NORMAL 0 0 1\r OUTER LOOP\r VERTEX 0 0 0\r VERTEX 1E0 0 0\r VERTEX 0 2 0\r ENDLOOP\rENDFACET\r";
  EXPECT_EQ(load_model(write("A.STL", " SOLID A\r" + facet + "ENDSOLID A")).corners().at(2), (Vec3{0, 2, 0}));
  EXPECT_EQ(load_model(write("b.stl", "solid\nendsolid\nsolid b\n" + facet + "endsolid\n")).corners().size(), 3U);
  EXPECT_TRUE(refused("cut.stl", "solid a\n" + facet, "cut short"));

  // Its header starts as a text file does.
  const std::string triangle = bytes("", 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 2.F, 0.F, short{0});
  const std::string binary = bytes("solid" + std::string(75, ' '), 2) + triangle + triangle;
  EXPECT_EQ(load_model(write("c.stl", binary + "\r\n")).corners().size(), 6U);
  EXPECT_TRUE(refused("cut.stl", binary.substr(0, binary.size() - 50), "cut short, at 134 of 184 bytes"));
}

TEST_F(Import, BinaryPlyMayStartWithTheByteOfALineEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"})
    for (const std::uint32_t bits : {0x3f80000aU, 0x3f800a0dU, 0x3f800a0aU, 0x3f800020U, 0x3f800000U}) {
      std::string file;
      for (const char* line : {"PLY", "format binary_little_endian 1.0", "comment end_header", "element vertex 1",
                               "property float x", "property float y", "property float z", "end_header"})
        file += line + end;
      const auto x = std::bit_cast<float>(bits);
      EXPECT_EQ(load_model(write("a.ply", bytes(file, x, 2.F, 3.F))).points().at(0), (Vec3{x, 2, 3})) << bits;
      EXPECT_TRUE(refused("b.ply", bytes(file, x, 2.F), "cut short"));
    }
}

TEST_F(Import, NoFileThatIsCutShortLoadsAsSomethingElse) {
  for (const std::string& name : export_wedges()) {
    const std::string whole = read(folder / name);
    const std::vector<Vec3> corners = load_model(folder / name).corners();
    for (std::size_t size = 1; size < whole.size(); size += whole.size() / 150 + 1) {
      try {
        EXPECT_EQ(load_model(write(name, whole.substr(0, size))).corners(), corners) << name << " at " << size;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::bad_file);
      }
    }
  }
  EXPECT_TRUE(refused("a.md5mesh", "MD5Version 10\nmesh {", "not read"));
}

TEST_F(Import, AssimpsTestModelsLoadWithTheirTrianglesOrAreRefusedWithTheCause) {
  const std::string models = "/usr/share/assimp/models/";
  if (!std::filesystem::exists(models)) GTEST_SKIP() << "Debian's assimp-testmodels is not installed";
  const std::map<std::string, std::string> causes{{"BoxTextured-glTF-techniqueWebGL", "KHR_technique_webgl"},
                                                  {"BoxWithInfinites", "not finite"},
                                                  {"IndexOutOfRange", "out of range"},
                                                  {"MissingBin", "is missing"},
                                                  {"RecursiveNodes", "loop"},
                                                  {"SchemaFailures", "is missing"},
                                                  {"TestNoRootNode", "no geometry"},
                                                  {"badArray", "damaged"},
                                                  {"pond.0.ply", "cut short"},
                                                  {"transparentTest.fbx", "out of range"},
                                                  {"cameras.dae", "no geometry"},
                                                  {"lights.dae", "no geometry"},
                                                  {"library_animation_clips.dae", "real number"}};

  int compared = 0;
  for (const char* kind : {"glTF2", "OBJ", "STL", "PLY", "FBX", "Collada"})
    for (const auto& entry : std::filesystem::recursive_directory_iterator(models + kind)) {
      const std::string path = entry.path(), type = entry.path().extension();
      if (type.size() < 4 || std::string(".gltf.glb.obj.stl.STL.ply.fbx.dae.DAE").find(type) == std::string::npos)
        continue;
      const auto cause =
          std::ranges::find_if(causes, [&](const auto& known) { return path.find(known.first) != std::string::npos; });
      Model model;
      try {
        model = load_model(path);
      } catch (const Error& error) {
        EXPECT_TRUE(cause != causes.end() && std::strstr(error.what(), cause->second.c_str())) << error.what();
        continue;
      }

      // Assimp, where it reads the file, is the reference for the area of its triangles.
      Assimp::Importer importer;
      importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
      const aiScene* scene = importer.ReadFile(path, aiProcess_Triangulate | aiProcess_PreTransformVertices);
      const bool skinned =
          std::ranges::any_of(model.parts, [](const Model::Part& part) { return !part.joints.empty(); });
      const bool overlaps_itself = path.ends_with("box_longline.obj");  // One face winds round hundreds of times.
      if (scene == nullptr || skinned || overlaps_itself || path.ends_with("UTF16BE.obj")) continue;
      double area = 0, expected = 0;
      const std::vector<Vec3> at = model.corners();
      for (std::size_t i = 0; i < at.size(); i += 3) area += length(cross(at[i + 1] - at[i], at[i + 2] - at[i]));
      for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes))
        for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
          const auto corner = [&](unsigned i) { return mesh->mVertices[face.mIndices[i]]; };
          if (face.mNumIndices == 3) expected += ((corner(1) - corner(0)) ^ (corner(2) - corner(0))).Length();
        }
      EXPECT_NEAR(area, expected, 1e-3 * expected) << path;
      ++compared;
    }
  EXPECT_GT(compared, 80);
}

}  // namespace
}  // namespace gimbal::render
