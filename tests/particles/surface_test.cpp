#include "fluid_fixture.hpp"
#include "meshes.hpp"

#include <gimbal/particles/exporter.hpp>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace gimbal::particles::fixtures {
namespace {

class Surfaces : public OnSharedDevice {
protected:
  SurfaceMesh mesh_of(const std::vector<float4>& points, const SurfaceMesherDesc& desc) const {
    const auto buffer = device.own(device.create_buffer<float4>({.data = points}));
    const SurfaceMesher mesher(device, desc);
    hal::Commands commands = device.record();
    mesher.build(commands, buffer);
    device.submit(commands);
    return mesher.read();
  }
  SurfaceMesh build(const SurfaceMesher& mesher, const Fluid& fluid, Liquid liquid = Liquid::first) const {
    hal::Commands commands = device.record();
    mesher.build(commands, fluid, liquid);
    device.submit(commands);
    return mesher.read();
  }
};
GIMBAL_ON_COMPUTE_BACKENDS(Surfaces);

TEST_P(Surfaces, OfABallIsRoundAndHoldsItsVolume) {
  std::vector<float4> points;
  for (int i = 0; i < 24 * 24 * 24; ++i) {
    const auto at = [](int cell) { return static_cast<float>(cell % 24) - 11.5F; };
    if (const Vec3 p{at(i), at(i / 24), at(i / 576)}; length(p) < 12) points.push_back({p.x, p.y, p.z, 0});
  }
  const auto volume = static_cast<double>(points.size());
  points.push_back({nowhere, nowhere, nowhere, 0});
  points.push_back({40, 0, 0, 0});

  for (const float cell : {0.6F, 1.0F, 1.4F}) {
    const SurfaceMesh mesh =
        mesh_of(points, {.bounds = {{-15.3F, -15, -16}, {15, 15, 15}}, .spacing = 1, .cell = cell, .capacity = 9000});
    EXPECT_EQ(open_sides(mesh.indices), 0U);
    EXPECT_EQ(mesh.positions.size(), mesh.indices.size() / 6 + 2) << "Euler's formula";
    EXPECT_NEAR(enclosed_volume(mesh.positions, mesh.indices) / volume, 1, 0.025) << cell;
    for (std::size_t i = 0; i < mesh.positions.size(); ++i)
      ASSERT_GT(dot(mesh.normals[i], normalize(mesh.positions[i])), 0.9F);
  }
}

// A cloud about as dense as the level has every case of a cube, and touches every wall.
TEST_P(Surfaces, OfARandomCloudIsClosed) {
  std::mt19937 random(2);
  std::uniform_real_distribution<float> within(0, 40);
  std::vector<float4> points(32000);
  for (float4& point : points) point = {within(random), within(random), within(random), 0};
  const SurfaceMesherDesc desc{.bounds = {{}, {40, 40, 40}}, .spacing = 1, .cell = 1.5F, .capacity = 40000};
  const SurfaceMesh mesh = mesh_of(points, desc);
  EXPECT_GT(mesh.positions.size(), 10000U);
  EXPECT_EQ(open_sides(mesh.indices), 0U);
  EXPECT_EQ(mesh.indices, mesh_of(points, desc).indices);

  SurfaceMesherDesc small = desc;
  small.capacity = 100;
  EXPECT_TRUE(test::fails_with(ErrorCode::limit_exceeded, "needs a capacity", [&] { mesh_of(points, small); }));
}

TEST_P(Surfaces, OfEachLiquidOfAWaveHoldsItsVolume) {
  FluidDesc desc = tank_of({2, 2, 0.8F}, 0.1F);
  desc.second = SecondLiquid{};
  Fluid fluid(device, desc);
  const std::array counts{fluid.fill({{}, {1, 1.2F, 0.8F}}),
                          fluid.fill({{1, 0, 0}, {2, 0.8F, 0.8F}}, {}, Liquid::second)};
  const SurfaceMesher mesher(device, {.bounds = desc.tank, .spacing = desc.spacing, .capacity = 5000});
  for (int turn = 0; turn < 3; ++turn) {
    for (const Liquid liquid : {Liquid::first, Liquid::second}) {
      const SurfaceMesh mesh = build(mesher, fluid, liquid);
      EXPECT_EQ(open_sides(mesh.indices), 0U);
      EXPECT_NEAR(
          enclosed_volume(mesh.positions, mesh.indices) * 1000 / static_cast<double>(counts[static_cast<int>(liquid)]),
          1, 0.05);
    }
    run(fluid, 10);
  }
}

/// The vertices of a PLY file whose properties all take four bytes, by name, and its triangles.
struct PlyFile {
  explicit PlyFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<std::pair<std::string, std::string>> properties;
    std::map<std::string, std::size_t> counts;
    for (std::string line; std::getline(file, line) && line != "end_header";) {
      std::string word, first, second;
      std::istringstream(line) >> word >> first >> second;
      if (word == "element") counts[first] = std::stoul(second);
      if (word == "property" && first != "list") properties.emplace_back(first, second);
    }

    const auto next = [&file] {
      std::array<char, 4> bytes{};
      file.read(bytes.data(), 4);
      return std::bit_cast<std::uint32_t>(bytes);
    };
    for (std::size_t i = 0; i < counts["vertex"]; ++i)
      for (const auto& [type, name] : properties)
        columns[name].push_back(type == "uint" ? static_cast<float>(next()) : std::bit_cast<float>(next()));
    for (std::size_t i = 0; i < counts["face"] && file.get() == 3; ++i)
      triangles.insert(triangles.end(), {next(), next(), next()});
    whole = file.good() && file.peek() == EOF;
  }

  std::map<std::string, std::vector<float>> columns;
  std::vector<std::uint32_t> triangles;
  bool whole = false;
};

std::string text_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

TEST_P(Surfaces, AndParticlesAreExportedAsTheyWereAtTheCall) {
  const test::TemporaryFolder folder;
  Fluid fluid(device, tank_of({1, 1, 0.4F}, 0.1F));
  fluid.fill({{}, {0.4F, 0.6F, 0.4F}});
  const SurfaceMesher mesher(device, {.bounds = fluid.desc().tank, .spacing = 0.1F, .capacity = 1000});
  Deformables cloth(device, {.cloths = {sheet({.columns = 3, .rows = 3})}});

  Exporter exporter(device, folder / "Wasser ä/out");
  std::vector<std::vector<Vec3>> points;
  std::vector<SurfaceMesh> meshes;
  for (int i = 0; i < 10; ++i) {
    points.push_back(points_of(fluid));
    meshes.push_back(build(mesher, fluid));
    exporter.write("water", 0.5 * i, fluid);
    exporter.write("surface", 0.5 * i, mesher);
    fluid.step(frame);
  }
  exporter.write("cloth", 0, cloth);
  exporter.finish();

  for (const int i : {0, 9}) {
    PlyFile water(folder / ("Wasser ä/out/water_0000" + std::to_string(i) + ".ply"));
    ASSERT_TRUE(water.whole);
    ASSERT_EQ(water.columns["y"].size(), 96U);
    EXPECT_EQ(water.columns["y"][95], points[i][95].y);
    EXPECT_EQ(std::ranges::max(water.columns["id"]), 95);
    EXPECT_EQ(water.columns.size(), 10U);

    const PlyFile surface(folder / ("Wasser ä/out/surface_0000" + std::to_string(i) + ".ply"));
    EXPECT_TRUE(surface.whole);
    EXPECT_EQ(surface.triangles, meshes[i].indices);
    EXPECT_EQ(surface.columns.at("nx").size(), meshes[i].normals.size());
  }
  EXPECT_EQ(PlyFile(folder / "Wasser ä/out/cloth_00000.ply").triangles.size(), 24U);
  EXPECT_NE(text_of(folder / "Wasser ä/out/water.pvd").find(R"(timestep="4.5" file="water_00009.vtu")"),
            std::string::npos);

  // The first of a VTK file's arrays is its length, and then the points.
  const std::string vtu = text_of(folder / "Wasser ä/out/water_00009.vtu");
  std::vector<Vec3> stored(96);
  const std::size_t start = vtu.find("\n_") + 2 + sizeof(std::uint64_t);
  ASSERT_GT(vtu.size(), start + 96 * sizeof(Vec3));
  std::memcpy(static_cast<void*>(stored.data()), &vtu[start], 96 * sizeof(Vec3));
  EXPECT_EQ(stored, points[9]);
}

TEST(Exporting, IsRefusedWithTheCause) {
  using test::fails_with;
  using enum ErrorCode;
  const test::TemporaryFolder folder;
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  const auto points = device.own(device.create_buffer<float4>({.count = 4}));
  std::ofstream(folder / "file") << "text";
  EXPECT_TRUE(fails_with(io, "cannot make the folder", [&] { Exporter(device, folder / "file/below"); }));

  Exporter exporter(device, folder / "out");
  EXPECT_TRUE(fails_with(invalid_argument, "letters", [&] { exporter.write("../up", 0, points, {}); }));
  EXPECT_TRUE(fails_with(invalid_argument, "letters", [&] {
    exporter.write("a", 0, points, {{{"<b>", points.view()}}});
  }));
  EXPECT_TRUE(fails_with(out_of_range, "too few", [&] { exporter.write("a", 0, points, {{{"b", points.view(1)}}}); }));
  EXPECT_TRUE(fails_with(out_of_range, "triangle", [&] { exporter.write("a", 0, points, {}, {{0, 1, 4}}); }));

  std::filesystem::create_directory(folder / "out/a_00000.ply");
  exporter.write("a", 0, points, {});
  EXPECT_TRUE(fails_with(io, "a_00000.ply", [&] { exporter.finish(); }));
  EXPECT_TRUE(fails_with(invalid_argument, "two spacings", [&] {
    SurfaceMesher(device, {.bounds = {{}, {1, 1, 0}}, .capacity = 9});
  }));
  EXPECT_TRUE(fails_with(limit_exceeded, "cubes", [&] {
    SurfaceMesher(device, {.bounds = {{}, {1e3F, 1e3F, 1e3F}}, .capacity = 9});
  }));
}

}  // namespace
}  // namespace gimbal::particles::fixtures
