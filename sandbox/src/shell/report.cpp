#include "report.hpp"

#include "shell.hpp"

#include <fmt/format.h>
#include <gimbal/support/json_lines.hpp>

namespace gimbal::sandbox::detail {
namespace {

using gimbal::detail::Json;
using gimbal::detail::json_text;

Json describe_run(Shell& shell, std::uint64_t frames) {
  Session& session = shell.session();
  const Devices& devices = session.around.devices;
  const std::optional<hal::Sharing> sharing = session.sharing();
  Json result;
  result["demo"] = shell.demo().name;
  result["render"] = devices.render.info().backend;
  result["render_device"] = devices.render.info().name;
  result["compute"] = devices.compute.info().backend;
  result["compute_device"] = devices.compute.info().name;
  result["sharing"] = hal::to_string(sharing ? *sharing : probe_sharing(devices));
  result["frames"] = frames;
  result["bodies"] = session.bodies();
  result["draw_calls"] = session.around.renderer->stats().draw_calls;
  result["frame_ms"] = std::round(static_cast<double>(shell.timings().frame.median()) * 1000) / 1000;
  result["state_hash"] = fmt::format("{:016x}", session.state_hash());
  session.measure_figures();
  for (const Scope& scope : session.scopes)
    for (const Figure& figure : scope.figures) {
      const bool whole = std::abs(figure.value) < 1e15 && figure.value == std::floor(figure.value);
      result[figure.key] = whole ? Json(static_cast<std::int64_t>(figure.value)) : Json(figure.value);
    }
  return result;
}

}  // namespace

void print_demos(bool json) {
  std::size_t width = 0;
  for (const Demo* demo : demos()) width = std::max(width, demo->name.size());
  for (const Demo* demo : demos()) {
    if (json)
      gimbal::detail::print_line(json_text({{"name", demo->name}, {"summary", demo->summary}}));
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
