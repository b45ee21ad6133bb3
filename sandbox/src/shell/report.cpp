#include "report.hpp"

#include "shell.hpp"

#include <fmt/format.h>
#include <gimbal/support/json_lines.hpp>

namespace gimbal::sandbox::detail {
namespace {

using gimbal::detail::Json;
using gimbal::detail::json_text;

Json figure_json(double value) {
  const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json body_json(const BodyRef& body, const std::string& name) {
  return {{"world", body.world}, {"body", static_cast<std::uint64_t>(body.id)}, {"name", name}};
}

Json selection_json(const BodyRef& body, const Reading& reading) {
  Json result = body_json(body, reading.name);
  result["motion"] = reading.motion;
  result["shape"] = reading.shape;
  for (const auto& [label, values, count] : reading.quantities)
    if (!result.contains(label))
      result[label] = count == 1
                          ? figure_json(values[0])
                          : Json(std::vector(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(count)));
  return result;
}

void describe_findings(const Debugger& debugger, Json& result) {
  if (const std::optional<Fault>& fault = debugger.first_fault) {
    result["fault"] = body_json(fault->body, fault->name);
    result["fault"].update({{"step", fault->step}, {"kind", fault->kind}});
  }

  if (debugger.timeline.compares()) result["difference"] = nullptr;
  if (const auto& difference = debugger.timeline.difference()) {
    constexpr std::array<std::string_view, 5> causes{"worlds", "presence", "motion", "pose", "vertices"};
    result["difference"] = body_json({difference->world, difference->body}, difference->name);
    result["difference"].update({{"step", difference->step},
                                 {"kind", causes.at(static_cast<std::size_t>(difference->cause))},
                                 {"distance", difference->distance}});
  }

  const std::optional<BodyRef>& selection = debugger.inspector.selection();
  if (selection && debugger.inspector.reading())
    result["selected"] = selection_json(*selection, *debugger.inspector.reading());
}

void describe_replay(const Timeline& timeline, const Sight& sight, Json& result) {
  std::uint64_t hash = 0;
  for (const link::Link* link : sight.links) hash = link::stamp(hash, link->state_hash());
  result["state_hash"] = fmt::format("{:016x}", hash);
  result["frames"] = timeline.player()->worlds.moment().frame;
  result["recorded_frames"] = timeline.frame_count();
  result["cut_short"] = timeline.file()->cut_short();

  for (const auto& [key, value] : timeline.player()->figures.value)
    if (!result.contains(key) || key == "steps") result[key] = figure_json(value);
}

Json describe_run(Shell& shell, std::uint64_t frames) {
  Session& session = shell.session();
  const Devices& devices = session.around.devices;
  const std::optional<hal::Sharing> sharing = session.sharing();
  shell.debugger.look(session);

  Json result;
  result["demo"] = shell.name();
  result["render"] = devices.render.info().backend;
  result["render_device"] = devices.render.info().name;
  result["compute"] = devices.compute.info().backend;
  result["compute_device"] = devices.compute.info().name;
  result["sharing"] = hal::to_string(sharing ? *sharing : probe_sharing(devices));
  result["frames"] = frames;
  result["bodies"] = shell.debugger.sight().bodies;
  result["draw_calls"] = session.around.renderer->stats().draw_calls;
  result["frame_ms"] = std::round(static_cast<double>(shell.timings().frame.median()) * 1000) / 1000;
  result["state_hash"] = fmt::format("{:016x}", session.state_hash());
  result["steps"] = shell.debugger.sight().step;
  describe_findings(shell.debugger, result);
  if (shell.debugger.timeline.file()) describe_replay(shell.debugger.timeline, shell.debugger.sight(), result);

  // These come last, since a demo may have had a figure of a name before the sandbox took it.
  session.measure_figures();
  for (const Scope& scope : session.scopes)
    for (const Figure& figure : scope.figures) result[figure.key] = figure_json(figure.value);
  return result;
}

}  // namespace

void print_demos(bool json) {
  std::size_t width = 0;
  for (const Demo* demo : demos()) width = std::max(width, demo->name.size());
  for (const Demo* demo : demos()) {
    if (json)
      gimbal::detail::print_line(
          json_text({{"name", demo->name}, {"summary", demo->summary}, {"category", demo->category}}));
    else
      gimbal::detail::print_line(fmt::format("{:{}}  {}", demo->name, width, demo->summary));
  }
}

void print_result(Shell& shell, std::uint64_t frames, bool json) {
  Json result = describe_run(shell, frames);
  if (json) return gimbal::detail::print_line(json_text(result));
  // Such a run may have drawn one frame only, which also compiled the shaders.
  result.erase("frame_ms");
  for (const auto& item : result.items())
    gimbal::detail::tell(fmt::format(
        "{:<15} {}", item.key(), item.value().is_string() ? item.value().get<std::string>() : json_text(item.value())));
}

}  // namespace gimbal::sandbox::detail
