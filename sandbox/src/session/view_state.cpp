#include "view_state.hpp"

#include "settings.hpp"

#include <fmt/ranges.h>
#include <gimbal/support/numbers.hpp>

namespace gimbal::sandbox::detail {
namespace {

template <class Enum, std::size_t N>
void read_case(std::string_view flag, const std::array<std::string_view, N>& names, std::string_view text,
               Enum& value) {
  if (text.empty()) return;
  const std::optional<Enum> named = case_named<Enum>(names, text);
  if (!named) throw UsageError(fmt::format("{} takes one of {}, not \"{}\"", flag, fmt::join(names, ", "), text));
  value = *named;
}

void read_watch(std::string_view text, ViewState& view) {
  const std::size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  Watch& watch = name == "speed" ? view.watch_speed : view.watch_energy;
  const double limit =
      equals == std::string_view::npos ? watch.limit : parse_number<double>(text.substr(equals + 1)).value_or(0);
  if (!std::isfinite(limit) || !((name == "speed" && limit > 0) || (name == "energy" && limit > 1)))
    throw UsageError(fmt::format("--watch takes speed[=LIMIT above 0] and energy[=FACTOR above 1], not \"{}\"", text));
  watch = {true, limit};
}

}  // namespace

void apply_options(const Options& options, ViewState& view) {
  view.panels = options.ui;
  view.paused = options.paused && !options.run_to;
  view.run_to = options.run_to;
  view.orthographic |= options.orthographic;

  for (const std::string& name : options.show) view.show(name, true);
  for (const std::string& watch : options.watch) read_watch(watch, view);
  read_case("--shapes", shape_style_names, options.shapes, view.shapes);
  read_case("--color-by", color_by_names, options.color_by, view.color_by);
}

}  // namespace gimbal::sandbox::detail
