#include "command_line.hpp"

#include "session/settings.hpp"
#include "session/view_state.hpp"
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

std::array<Vec3, 2> parse_camera(const std::string& text) {
  std::vector<float> n;
  for (const std::string& word : CLI::detail::split(text, ','))
    n.push_back(parse_number<float>(CLI::detail::trim_copy(word)).value_or(NAN));
  const std::array<Vec3, 2> ends =
      n.size() == 6 ? std::array<Vec3, 2>{{{n[0], n[1], n[2]}, {n[3], n[4], n[5]}}} : std::array<Vec3, 2>{};
  if (const float reach = length(ends[1] - ends[0]); !(reach > 0) || !std::isfinite(reach))
    throw UsageError(fmt::format(
        "--camera takes X,Y,Z of its position and then X,Y,Z of another point to look at, not \"{}\"", text));
  return ends;
}

void add_list_flag(CLI::App& app, const std::string& flag, std::vector<std::string>& list, const std::string& help) {
  app.add_option(flag, list, help)->type_name("LIST")->delimiter(',')->allow_extra_args(false)->take_all();
}

void add_debugger_flags(CLI::App& app, CommandLine& command, bool replays) {
  using gimbal::detail::count_between;
  Options& options = command.options;
  app.option_defaults()->group("Debugging");
  if (!replays) {
    add_file_flag(app, "--record", options.record, "Record the run", "FILE");
    app.add_flag("--record-details", options.record_details, "Keep velocities, contacts, fields and all layers too");
    add_file_flag(app, "--replay", options.replay, "Play a recording in place of a demo", "FILE");
    app.add_option("--history", options.history_megabytes, "The timeline's memory (128 in a window)")
        ->type_name("MB")
        ->transform(count_between(0, 1 << 20));
    app.add_flag("--threaded", options.threaded, "Step the engines on another thread");
  }
  add_file_flag(app, "--compare", options.compare, "Show another recording too, and find where they part", "FILE");

  app.add_flag("--paused", options.paused, "Start paused");
  app.add_option("--run-to", options.run_to, "Hurry to this step, and pause")
      ->type_name("STEP")
      ->transform(count_between(0, UINT64_MAX));
  app.add_option("--select", options.select, "Inspect the body of this number or name")->type_name("BODY");
  add_list_flag(app, "--watch", options.watch, "Pause at speed[=LIMIT] or energy[=FACTOR]");
  add_list_flag(app, "--show", options.show,
                "Any of contacts, forces, joints, limits, bounds, centers, frames, inertia, velocities, wireframe, "
                "timings and a link's own layers");
  app.add_option("--shapes", options.shapes, "Collision shapes: solid, wire or hidden-line")->type_name("STYLE");
  app.add_option("--color-by", options.color_by, "sleep, island or speed")->type_name("WHAT");

  app.add_option_function<std::string>(
         "--camera", [&options](const std::string& text) { options.camera = parse_camera(text); },
         "Its position, and what it looks at")
      ->type_name("X,Y,Z,X,Y,Z");
  app.add_flag("--orthographic", options.orthographic, "Draw with no perspective");
  app.add_flag("--fresh", command.fresh, "Neither use nor save what was changed in the window");
}

void check_replay(const Options& options) {
  if (options.replay.empty() && !options.compare.empty()) throw UsageError("--compare needs a recording to replay");
  const bool runs_demo = !options.demo.empty() || !options.set.empty() || !options.model.empty() ||
                         !options.policy.empty() || !options.record.empty() || !options.export_folder.empty();
  if (!options.replay.empty() && runs_demo)
    throw UsageError("a replay runs no demo, and so takes no name, --set, --model, --policy, --record or --export");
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

  gimbal::detail::check_destination(command.options.record);
  const std::string& model = command.options.model;
  if (!model.empty() && !gimbal::detail::file_exists(model))
    throw Error(ErrorCode::io, fmt::format("cannot open the model \"{}\": there is no such file", model));
}

}  // namespace

std::optional<CommandLine> parse_command_line(int argc, char** argv, bool replays) {
  CommandLine command;
  Options& options = command.options;
  std::string size = "1280x720";
  std::string frames;
  std::string quality;
  bool no_ui = false;

  CLI::App app(replays ? "Plays a recording, in a window or off screen." : "Runs a demo, in a window or off screen.");
  // As with most programs, a flag given twice takes its last value.
  app.option_defaults()->take_last();
  CLI::Option* first_word = replays ? add_file_flag(app, "file", options.replay, "The recording")->required()
                                    : app.add_option("name", options.demo, "The demo to start with");
  first_word->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  if (!replays) app.add_flag("--list", command.list, "List the demos");
  app.add_option("--render", options.render, "The back end that draws: auto, or NAME[:INDEX]")->type_name("BACKEND");
  app.add_option("--compute", options.compute, "The back end that runs kernels")->type_name("BACKEND");
  app.add_option("--set", options.set, "Set one of the demo's sliders; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  add_file_flag(app, "--model", options.model, "A model for the demo to show", "FILE");
  add_file_flag(app, "--policy", options.policy, "A trained policy for the demo to play", "FILE");
  app.add_flag("--headless", command.headless, "Open no window. Each frame is 1/60 s");

  const CLI::Option* frames_flag =
      app.add_option("--frames", frames, "Stop after this many frames (headless: 120)")->type_name("N");
  app.add_option("--size", size, "Of the picture (1280x720)")->type_name("WxH");
  add_file_flag(app, "--screenshot", command.screenshot, "Save the last frame", "F.png");
  add_file_flag(app, "--video", command.video, "Save every frame, through ffmpeg", "F.mp4");
  if (!replays) {
    CLI::Option* folder =
        add_file_flag(app, "--export", options.export_folder, "Save particles and surfaces, as VTK and PLY", "DIR");
    app.add_option("--export-every", options.export_every, "Steps from one export to the next (1)")
        ->type_name("N")
        ->transform(gimbal::detail::count_between(1, UINT32_MAX))
        ->needs(folder);
  }
  app.add_flag("--no-ui", no_ui, "Hide the panels");
  app.add_option("--scale", options.display.scale, "Enlarge the panels, by 0.5 to 4")->type_name("FACTOR");
  app.add_option("--quality", quality, "Of the picture; the default suits the device")
      ->check(CLI::IsMember(std::vector<std::string>(quality_names.begin(), quality_names.end())));
  app.add_flag("--validate", options.validate, "Turn on the drivers' validation, and fail if it says anything");
  gimbal::detail::add_trace_flag(app, command.trace);
  app.add_flag("--json", command.json, "Print the result as JSON");
  add_debugger_flags(app, command, replays);

  try {
    app.parse(argc, argv);
    gimbal::detail::check_files_apart({{"--model", options.model},
                                       {"--policy", options.policy},
                                       {"the replay", options.replay},
                                       {"--compare", options.compare}},
                                      {{"--screenshot", command.screenshot},
                                       {"--video", command.video},
                                       {"--trace", command.trace},
                                       {"--record", options.record}});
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
  options.quality = case_named<render::Quality>(quality_names, quality);
  options.lockstep = command.frames || !command.video.empty();
  check_replay(options);
  check_files(command);
  return command;
}

}  // namespace gimbal::sandbox::detail
