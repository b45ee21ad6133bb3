// The fluid against measurements in tanks.
#include "plot.hpp"
#include "workload.hpp"

#include <fmt/format.h>
#include <gimbal/particles/fluid.hpp>

#include <algorithm>

namespace gimbal::bench {
namespace {

using particles::Fluid;

/// Martin and Moyce, 1952: the time T = t sqrt(2g / a), and the front Z over a, of a column a wide and 2a high.
constexpr std::array<Vec2, 6> measured_fronts{
    {{0.84F, 1.22F}, {1.43F, 1.67F}, {1.98F, 2.33F}, {2.51F, 3.00F}, {2.98F, 3.67F}, {3.33F, 4.11F}}};

void run_fluid_front(Trial& trial) {
  constexpr float a = 0.5F;
  const float spacing = a / (trial.small ? 8.0F : 32.0F);
  const std::string plot = trial.setting("plot", "");
  Fluid fluid(trial.device,
              {.capacity = trial.small ? 512U : 8192U, .spacing = spacing, .tank = {{}, {6 * a, 3 * a, 4 * spacing}}});
  fluid.fill({{}, {a, 2 * a, 4 * spacing}});

  std::vector<Vec2> fronts{{0, 1}};
  Result result{.verified = true};
  for (const auto [time, measured] : measured_fronts) {
    const float step = (time - fronts.back().x) / 4;
    for (int i = 0; i < 4; ++i) {
      fluid.step(step / std::sqrt(2 * 9.81F / a));
      const float front = std::ranges::max(trial.device.read(fluid.positions()), {}, &float4::x).x + spacing / 2;
      fronts.push_back({fronts.back().x + step, front / a});
    }
    const double ahead = 100.0 * (fronts.back().y / measured - 1);
    result.value = std::max(result.value, std::abs(ahead));
    result.verified = result.verified && ahead >= -10 && ahead <= 25;
    result.figures.emplace_back(fmt::format("percent_ahead_at_{:.2f}", time), ahead);
  }

  if (!plot.empty())
    save_plot(plot,
              {{{"The front, in widths of the column", 5, fronts, {measured_fronts.begin(), measured_fronts.end()}}}},
              "Time, t sqrt(2g / a). The line is Gimbal, and the dots are from Martin and Moyce, 1952.");
  trial.report(result);
}

// SPHERIC's test 2, measured by Kleefsman and others, 2005. x runs from the water's end of the tank.
constexpr Vec3 spheric_tank{3.22F, 1, 1};
constexpr Vec3 spheric_water{1.228F, 0.55F, 1};
constexpr Vec3 spheric_box{0.16F, 0.161F, 0.4F};
constexpr float spheric_box_middle = 2.5F;
constexpr Vec2 measured_peak{0.41F, 10.9F};  ///< Of gauge P1, in seconds and kilopascals.
/// P1, and then the wave gauges H1 to H4.
constexpr std::array<Vec3, 5> spheric_gauges{
    {{2.42F, 0.021F, 0.526F}, {2.724F, 0, 0.5F}, {2.228F, 0, 0.5F}, {1.732F, 0, 0.5F}, {0.582F, 0, 0.5F}}};

/// What each measured every 0.2 s, as a mean over 20 ms, in pascals and millimetres. MARIN's data, from SPHERIC.
constexpr float measuring_interval = 0.2F;
constexpr std::array<std::array<float, 30>, 5> measured_gauges{
    {{0,    5709, 4825, 3630, 2847, 2959, 2735, 2839, 3126, 3095, 2904, 2649, 2418, 2075, 1827,
      1643, 1598, 1543, 1382, 1257, 1178, 1045, 1186, 2551, 2361, 2107, 1939, 1935, 2003, 1975},
     {1,   1,   1,   2,   145, 192, 311, 395, 295, 288, 292, 321, 303, 241, 229,
      223, 209, 202, 170, 162, 156, 157, 142, 134, 170, 182, 178, 218, 286, 308},
     {1,   46,  120, 147, 179, 196, 201, 255, 332, 286, 292, 308, 261, 227, 203,
      196, 204, 198, 169, 136, 157, 151, 148, 252, 251, 225, 212, 219, 225, 214},
     {13,  99,  115, 136, 155, 157, 150, 139, 123, 142, 294, 246, 251, 239, 238,
      212, 194, 179, 169, 174, 168, 203, 260, 238, 205, 211, 216, 223, 205, 185},
     {512, 459, 395, 332, 279, 233, 197, 170, 147, 130, 119, 108, 109, 210, 202,
      207, 204, 225, 391, 331, 265, 252, 268, 266, 233, 216, 222, 211, 190, 186}}};

/// Plots the curves among the measurements. Returns the root mean square of the errors in height, in metres.
double compare_gauges(const std::string& path, const std::array<std::vector<Vec2>, 5>& curves) {
  std::array<Graph, 5> graphs{{{"P1: pressure on the box, kPa", 15, curves[0], {measured_peak}},
                               {"H1: water behind the box, m", 0.6F, curves[1]},
                               {"H2: before the box, m", 0.6F, curves[2]},
                               {"H3: further upstream, m", 0.6F, curves[3]},
                               {"H4: in the reservoir, m", 0.6F, curves[4]}}};
  double squares = 0;
  double count = 0;
  for (std::size_t k = 0; k < graphs.size(); ++k)
    for (float time = 0; const float thousandths : measured_gauges[k]) {
      time += measuring_interval;
      graphs[k].dots.push_back({time, thousandths / 1000});
      if (k == 0) continue;
      const Vec2 nearest = std::ranges::min(curves[k], {}, [time](Vec2 point) { return std::abs(point.x - time); });
      squares += std::pow(nearest.y - thousandths / 1000, 2);
      ++count;
    }

  save_plot(path, graphs, "Seconds. The lines are Gimbal, and the dots are from Kleefsman and others, 2005.");
  return std::sqrt(squares / count);
}

void run_fluid_spheric(Trial& trial) {
  const float spacing = spheric_water.y / (trial.small ? 22.0F : 55.0F);
  const std::string plot = trial.setting("plot", "");
  particles::Colliders colliders(trial.device, {.capacity = 1, .mesh_bytes = 0});
  // It reaches under the floor, as if it were part of it.
  colliders.set_shapes({{{.size = spheric_box * Vec3{0.5F, 1, 0.5F}, .pose = {{spheric_box_middle, 0, 0.5F}}}}});

  const Vec3 count = spheric_water / spacing;
  Fluid fluid(trial.device,
              {.capacity = static_cast<std::uint64_t>(std::round(std::round(count.x) * count.y * count.z)),
               .spacing = spacing,
               .tank = {{}, spheric_tank},
               .colliders = &colliders});
  fluid.fill({{}, {std::round(count.x) * spacing, spheric_water.y, spheric_water.z}});

  // A weakly compressible fluid rings after a blow, so each point of a curve is a mean over 20 ms.
  constexpr float step = 0.0025F;
  constexpr std::size_t window = 8;
  constexpr std::size_t first_blow = 220;
  std::vector<std::vector<particles::GaugeReading>> readings;
  std::array<std::vector<Vec2>, 5> curves;
  for (std::size_t done = 1; done <= (plot.empty() ? first_blow : 2400); ++done) {
    fluid.step(step);
    readings.push_back(fluid.read_gauges(spheric_gauges));
    if (done < window || (done > first_blow && done % window != 0)) continue;

    for (std::size_t k = 0; k < curves.size(); ++k) {
      double sum = 0;
      for (const auto& all : std::span(readings).last(window)) sum += k == 0 ? all[k].pressure / 1e3 : all[k].depth;
      curves[k].push_back({step * (static_cast<float>(done) - (window - 1) / 2.0F), static_cast<float>(sum / window)});
    }
  }

  // The small size has only a few particles at the gauge.
  const Vec2 peak = std::ranges::max(std::span(curves[0]).first(first_blow - window), {}, &Vec2::y);
  const double error = 100.0 * (peak.y / measured_peak.y - 1);
  const double slack = trial.small ? 1.5 : 1;
  Result result{
      .value = std::abs(error),
      .verified = std::abs(error) <= 20 * slack && std::abs(peak.x - measured_peak.x) <= 0.03 * slack,
      .figures = {{"particles", static_cast<double>(fluid.count())}, {"peak_kpa", peak.y}, {"peak_seconds", peak.x}}};
  if (!plot.empty()) result.figures.emplace_back("height_error_m", compare_gauges(plot, curves));
  trial.report(result);
}

const Registration fluid_front_entry{{.name = "fluid-front",
                                      .summary = "How far a collapsing column's front is from Martin and Moyce's",
                                      .unit = "%",
                                      .settings = {"plot"},
                                      .run = run_fluid_front}};
const Registration fluid_spheric_entry{{.name = "fluid-spheric",
                                        .summary = "How far a flood's first blow on a box is from SPHERIC's test 2",
                                        .unit = "%",
                                        .full_size_on_cpu = false,
                                        .settings = {"plot"},
                                        .run = run_fluid_spheric}};

}  // namespace
}  // namespace gimbal::bench
