// The fluid against measurements in tanks.
#include "workload.hpp"

#include <fmt/format.h>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/support/files.hpp>

#include <algorithm>

namespace gimbal::bench {
namespace {

using particles::Fluid;

void save_plot(const std::string& path, const std::string& svg) {
  gimbal::detail::write_file(path, std::as_bytes(std::span(svg)));
}

/// Martin and Moyce, 1952: the time T = t sqrt(2g / a), and the front Z over a, of a column a wide and 2a high.
constexpr std::array<Vec2, 6> measured_fronts{
    {{0.84F, 1.22F}, {1.43F, 1.67F}, {1.98F, 2.33F}, {2.51F, 3.00F}, {2.98F, 3.67F}, {3.33F, 4.11F}}};

std::string front_plot(const std::vector<Vec2>& fronts) {
  const auto x = [](float time) { return 50 + time * 120; };
  const auto y = [](float front) { return 280 - (front - 1) * 60; };
  const auto text = [](float left, float top, const std::string& words) {
    return fmt::format("<text x='{:.0f}' y='{:.0f}'>{}</text>\n", left, top, words);
  };
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='490' height='325' font-family='sans-serif' font-size='13'>\n"
      "<rect width='490' height='325' fill='white'/>\n<path d='M50 20V280H470' fill='none' stroke='black'/>\n";
  for (int i = 0; i <= 3; ++i) svg += text(x(static_cast<float>(i)) - 4, 297, std::to_string(i));
  for (int i = 1; i <= 5; ++i) svg += text(34, y(static_cast<float>(i)) + 4, std::to_string(i));
  svg += text(210, 317, "T = t sqrt(2g / a)") + text(10, 150, "Z") + text(70, 36, "Line: Gimbal") +
         text(70, 54, "Dots: Martin and Moyce, 1952") + text(70, 72, "Bars: from 10% behind to 25% ahead");
  for (const auto [time, front] : measured_fronts)
    svg += fmt::format(
        "<path d='M{0:.1f} {1:.1f}V{2:.1f}' stroke='#bbb' stroke-width='3'/><circle cx='{0:.1f}' cy='{3:.1f}' "
        "r='4'/>\n",
        x(time), y(0.9F * front), y(1.25F * front), y(front));
  svg += "<polyline fill='none' stroke='#1670c8' stroke-width='2' points='";
  for (const auto [time, front] : fronts) svg += fmt::format("{:.1f},{:.1f} ", x(time), y(front));
  return svg + "'/>\n</svg>\n";
}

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

  if (!plot.empty()) save_plot(plot, front_plot(fronts));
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

/// A panel for each gauge, one above the other.
std::string gauges_plot(const std::array<std::vector<Vec2>, 5>& curves) {
  constexpr std::array names{"P1: pressure on the box, kPa. The dot is the measured peak",
                             "H1: water behind the box, m", "H2: before the box, m", "H3: further upstream, m",
                             "H4: in the reservoir, m"};
  const float end = curves[0].back().x;
  const auto x = [end](float time) { return 45 + time / end * 520; };
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='585' height='585' font-family='sans-serif' font-size='12'>\n"
      "<rect width='585' height='585' fill='white'/>\n";

  for (std::size_t i = 0; i < curves.size(); ++i) {
    const float top = i == 0 ? 15 : 0.6F;
    const auto y = [=](float value) { return 105 + 110 * static_cast<float>(i) - value / top * 90; };
    svg += fmt::format(
        "<path d='M45 {0}V{1}H565' fill='none' stroke='black'/><text x='20' y='{2}'>{3}</text>"
        "<text x='32' y='{1}'>0</text><text x='130' y='{2}'>{4}</text>\n",
        y(top), y(0), y(top) + 9, top, names[i]);
    svg += "<polyline fill='none' stroke='#1670c8' stroke-width='1.5' points='";
    for (const auto [time, value] : curves[i]) svg += fmt::format("{:.1f},{:.1f} ", x(time), y(value));
    svg += "'/>\n";
    if (i == 0) svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3'/>\n", x(measured_peak.x), y(measured_peak.y));
  }

  for (int second = 0; static_cast<float>(second) <= end + 0.01F; ++second)
    svg += fmt::format("<text x='{:.0f}' y='563'>{}</text>", x(static_cast<float>(second)) - 3, second);
  return svg + "<text x='280' y='579'>Seconds</text>\n</svg>\n";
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
  if (!plot.empty()) save_plot(plot, gauges_plot(curves));
  trial.report(
      {.value = std::abs(error),
       .verified = std::abs(error) <= 20 * slack && std::abs(peak.x - measured_peak.x) <= 0.03 * slack,
       .figures = {{"particles", static_cast<double>(fluid.count())}, {"peak_kpa", peak.y}, {"peak_seconds", peak.x}}});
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
