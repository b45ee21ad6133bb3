#include "command_line.hpp"

#include "panels/panels.hpp"
#include "video.hpp"

#include <fmt/format.h>
#include <gimbal/support/files.hpp>
#include <gimbal/support/flags.hpp>

namespace gimbal::sandbox::detail {
namespace {

using gimbal::detail::add_file_flag;

constexpr std::uint32_t longest_side = 16384;

/// From 1 to `most`, in plain decimal; else 0.
std::uint64_t positive_number(std::string_view text, std::uint64_t most) {
  const std::uint64_t number = parse_number<std::uint64_t>(text).value_or(0);
  return number <= most ? number : 0;
}

void parse_size(std::string_view text, Display& display) {
  const std::size_t cross = text.find_first_of("xX");
  display.width = static_cast<std::uint32_t>(positive_number(text.substr(0, cross), longest_side));
  display.height = static_cast<std::uint32_t>(positive_number(text.substr(cross + 1), longest_side));
  if (cross == std::string_view::npos || display.width == 0 || display.height == 0)
    throw UsageError(fmt::format("--size takes WIDTHxHEIGHT, each from 1 to {}, not \"{}\"", longest_side, text));
}

void check_files(const CommandLine& command) {
  if (!command.screenshot.empty()) {
    if (!CLI::detail::to_lower(command.screenshot).ends_with(".png"))
      throw UsageError(fmt::format("the screenshot's name must end in .png: \"{}\"", command.screenshot));
    gimbal::detail::check_destination(command.screenshot);
  }

  if (!command.video.empty()) {
    check_video_name(command.video);
    gimbal::detail::check_destination(command.video);
  }

  const std::string& model = command.options.model;
  if (!model.empty() && !gimbal::detail::file_exists(model))
    throw Error(ErrorCode::io, fmt::format("cannot open the model \"{}\": there is no such file", model));
}

}  // namespace

std::optional<CommandLine> parse_command_line(int argc, char** argv) {
  CommandLine command;
  Options& options = command.options;
  std::string size = "1280x720";
  std::string frames;
  std::string quality;
  bool no_ui = false;

  CLI::App app("Runs a demo, in a window or off screen.");
  // As with most programs, a flag given twice takes its last value.
  app.option_defaults()->take_last();
  app.add_option("name", options.demo, "The demo to start with")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  app.add_flag("--list", command.list, "List the demos");
  app.add_option("--render", options.render, "The back end that draws: auto, or NAME[:INDEX]")->type_name("BACKEND");
  app.add_option("--compute", options.compute, "The back end that runs kernels")->type_name("BACKEND");
  app.add_option("--set", options.set, "Set one of the demo's sliders; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  add_file_flag(app, "--model", options.model, "A model for the demo to show", "FILE");
  app.add_flag("--headless", command.headless, "Open no window. Each frame is 1/60 s");

  const CLI::Option* frames_flag =
      app.add_option("--frames", frames, "Stop after this many frames (headless: 120)")->type_name("N");
  app.add_option("--size", size, "Of the picture (1280x720)")->type_name("WxH");
  add_file_flag(app, "--screenshot", command.screenshot, "Save the last frame", "F.png");
  add_file_flag(app, "--video", command.video, "Save every frame, through ffmpeg", "F.mp4");
  app.add_flag("--no-ui", no_ui, "Hide the panels");
  app.add_option("--scale", options.display.scale, "Enlarge the panels, by 0.5 to 4")->type_name("FACTOR");
  app.add_option("--show", options.show, "Any of wireframe,contacts,joints,bounds,centers,timings")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
  app.add_option("--quality", quality, "Of the picture; the default suits the device")
      ->check(CLI::IsMember(std::vector<std::string>(quality_names.begin(), quality_names.end())));
  app.add_flag("--validate", options.validate, "Turn on the drivers' validation, and fail if it says anything");
  gimbal::detail::add_trace_flag(app, command.trace);
  app.add_flag("--json", command.json, "Print the result as JSON");
  try {
    app.parse(argc, argv);
    gimbal::detail::check_files_apart(
        {{"--model", options.model}},
        {{"--screenshot", command.screenshot}, {"--video", command.video}, {"--trace", command.trace}});
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return {};
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}\nRun with --help for the flags.", error.what()));
  }

  options.ui = !no_ui;
  parse_size(size, options.display);
  if (!(options.display.scale >= 0.5F && options.display.scale <= 4))
    throw UsageError(fmt::format("--scale takes 0.5 to 4, not {}", options.display.scale));
  if (*frames_flag) command.frames = positive_number(frames, ~std::uint64_t{0});
  if (command.frames == 0U) throw UsageError(fmt::format("--frames takes a whole number from 1, not \"{}\"", frames));
  if (!quality.empty())
    options.quality = static_cast<render::Quality>(std::ranges::find(quality_names, quality) - quality_names.begin());
  check_files(command);
  return command;
}

}  // namespace gimbal::sandbox::detail
