#include "workload.hpp"

#include <fmt/format.h>
#include <gimbal/compute/compute.hpp>
#include <gimbal/particles/fluid.hpp>
#include <gimbal/support/files.hpp>

#include <algorithm>
#include <numbers>

namespace gimbal::bench {
namespace {

using particles::Fluid;

constexpr float fluid_frame = 1 / 60.0F;

/// A block at one end of a tank that is three times as long and as high.
Fluid dam(const hal::Device& device, Vec3 block, float spacing) {
  const Vec3 count = block / spacing;
  Fluid fluid(device,
              {.capacity = static_cast<std::uint64_t>(std::round(count.x) * std::round(count.y) * std::round(count.z)),
               .spacing = spacing,
               .tank = {{}, {3 * block.x, 3 * block.y, block.z}}});
  fluid.fill({{}, block});
  return fluid;
}

double seconds_to_run(const hal::Device& device, Fluid& fluid, int frames) {
  device.wait();
  return wall_seconds([&] {
    for (int i = 0; i < frames; ++i) fluid.step(fluid_frame);
    device.wait();
  });
}

/// The largest mean compression of any substep of the run.
double peak_compression(const hal::Device& device, Fluid& fluid, int frames) {
  const std::uint64_t count = fluid.desc().capacity;
  const auto density = compute::ArrayView<float>(device, fluid.positions().as<float>()).as_matrix(count, 4).column(3);
  const compute::Matrix<float> excess(device, count, 1);
  const compute::Array<float> total(device, 1), peak(device, 1);
  fluid.on_substep([&](hal::Commands& commands, float) {
    assign(commands, excess, max(density - 1, 0));
    sum(commands, total, excess);
    assign(commands, peak, max(peak, total));
  });

  seconds_to_run(device, fluid, frames);
  fluid.on_substep({});
  return peak.read()[0] / static_cast<double>(count);
}

/// Sums the density of some particles over all the others, in doubles. Walls may only add to it.
bool densities_are_full_sums(const hal::Device& device, const Fluid& fluid) {
  const std::vector<float4> summed_at = device.read(fluid.grid().sorted());
  const std::vector<float4> result = device.read(fluid.positions());
  const double spacing = fluid.desc().spacing;
  const Vec3 tank = fluid.desc().tank.upper;
  return std::ranges::all_of(random_words(48, 5), [&](std::uint32_t word) {
    const float4 p = summed_at[word % summed_at.size()];
    double density = 0;
    for (const float4 other : summed_at) {
      if (std::abs(other.x - p.x) > 2 * spacing) continue;
      const double q = std::hypot(double{other.x} - p.x, double{other.y} - p.y, double{other.z} - p.z) / spacing;
      density += (q < 1 ? 1 - 1.5 * q * q + 0.75 * q * q * q : q < 2 ? std::pow(2 - q, 3) / 4 : 0) / std::numbers::pi;
    }
    const double error = result[word % summed_at.size()].w - density;
    const bool by_wall = std::min({p.x, p.y, p.z, tank.x - p.x, tank.y - p.y, tank.z - p.z}) < spacing;
    return error > -1e-3 && (by_wall || error < 1e-3);
  });
}

void run_fluid(Trial& trial) {
  const hal::Device& device = trial.device;
  const float spacing = trial.small ? 0.125F : 0.02F;
  const int frames = trial.small ? 30 : 120;

  // The block is cut across, in slices one particle thick, until ten of it fit. The figures are for a particle: its
  // list of neighbours, and what a frame's substeps read and write.
  const double in_ten_slices = 10 * std::round(2 / spacing) * std::round(1 / spacing);
  const auto cost = [&](double slices) {
    return Cost{.view_bytes = 104 * in_ten_slices * slices, .bytes = 8e3 * in_ten_slices * slices};
  };
  const std::uint64_t slices = std::max<std::uint64_t>(trial.fit(trial.small ? 8 : 200, cost), 4);
  const Vec3 block{2, 1, static_cast<float>(slices) * spacing};

  const auto early_seconds = [&](float width) {
    Fluid fluid = dam(device, {block.x, block.y, block.z * width}, spacing);
    seconds_to_run(device, fluid, 2);
    return seconds_to_run(device, fluid, trial.small ? 4 : 8);
  };
  const double ten_times = early_seconds(10) / early_seconds(1);

  Fluid watched = dam(device, block, spacing);
  const double compression = peak_compression(device, watched, frames);
  const auto count = static_cast<double>(watched.desc().capacity);
  const particles::FluidStats stats = watched.stats();
  bool verified = compression <= 0.02 && stats.count == watched.desc().capacity && stats.crowded == 0 &&
                  densities_are_full_sums(device, watched);

  std::vector<double> times(trial.small ? 1 : 3);
  double bytes = 0;
  for (double& time : times) {
    const std::uint64_t before = device.allocated_bytes();
    Fluid fluid = dam(device, block, spacing);
    time = seconds_to_run(device, fluid, frames);
    bytes = static_cast<double>(device.allocated_bytes() - before);
    verified = verified && fluid.state_hash() == watched.state_hash();
  }

  const double time = median(times);
  const double substeps = frames * watched.substeps(fluid_frame);
  trial.report({.value = frames * fluid_frame / time,
                .verified = verified,
                .timing = {time, time, times.size() + 1},
                .figures = {{"particles", count},
                            {"peak_mean_compression", compression},
                            {"substeps", substeps},
                            {"particle_steps_per_second", count * substeps / time},
                            {"bytes_per_particle", bytes / count},
                            {"cost_of_ten_times", ten_times}}});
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

  const std::string svg = front_plot(fronts);
  if (!plot.empty()) gimbal::detail::write_file(plot, std::as_bytes(std::span(svg)));
  trial.report(result);
}

const Registration fluid_entry{{.name = "fluid",
                                .summary = "A dam break of a million particles, in simulated seconds a second",
                                .unit = "s/s",
                                .higher_is_better = true,
                                .full_size_on_cpu = false,
                                .run = run_fluid}};
const Registration fluid_front_entry{{.name = "fluid-front",
                                      .summary = "How far a collapsing column's front is from Martin and Moyce's",
                                      .unit = "%",
                                      .settings = {"plot"},
                                      .run = run_fluid_front}};

}  // namespace
}  // namespace gimbal::bench
