#include "command_line.hpp"
#include "platform/glfw_platform.hpp"
#include "platform/web_page.hpp"
#include "report.hpp"
#include "shell.hpp"

#include <fmt/format.h>
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/console.hpp>
#include <gimbal/support/interrupt.hpp>

#include <thread>

namespace gimbal::sandbox {
namespace {

using detail::CommandLine;
using detail::Shell;
using gimbal::detail::interrupted;
using OpenPlatform = std::function<std::unique_ptr<Platform>(const Display&)>;

constexpr std::uint64_t default_headless_frames = 120;
constexpr std::uint64_t measured_frames = 8;

std::unique_ptr<Platform> open_window(CommandLine& command, const OpenPlatform& open) {
  if (command.headless) return nullptr;
  try {
    return open(command.options.display);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
    gimbal::detail::tell(fmt::format("{}\nDrawing off screen instead.", error.what()));
  }

  if (command.screenshot.empty() && command.video.empty())
    command.screenshot = detail::unused_file_name(
        command.options.replay.empty() ? detail::find_demo(command.options.demo).name : "replay", "png");
  return nullptr;
}

/// A replay's are all that it has, unless it is to stand at one step.
std::uint64_t headless_frames(Shell& shell, const CommandLine& command) {
  const detail::Timeline& timeline = shell.debugger.timeline;
  if (!timeline.file()) return command.frames.value_or(shell.view.run_to ? UINT64_MAX : default_headless_frames);
  if (shell.view.run_to || shell.view.paused) return 1;

  const std::uint64_t recorded = timeline.frame_count();
  if (command.frames > recorded)
    gimbal::detail::tell(fmt::format("warning: the recording has only {} frames", recorded));
  return std::max<std::uint64_t>(std::min(command.frames.value_or(recorded), recorded), 1);
}

std::uint64_t run_headless(Shell& shell, const CommandLine& command) {
  const std::uint64_t frames = headless_frames(shell, command);
  const bool measured = command.json || command.options.validate || shell.view.shows("timings");
  const std::uint64_t drawn = !command.video.empty() ? frames : measured ? measured_frames : 1;
  for (std::uint64_t frame = 0; frame < frames; ++frame) {
    if (interrupted())
      throw Error(ErrorCode::io, fmt::format("interrupted at frame {}; {} was saved", frame,
                                             command.options.record.empty() ? "nothing" : "only the recording"));

    // The frame that reaches the step of --run-to is known only once it has, so one more draws it.
    const bool has_arrived = command.options.run_to && shell.view.paused;
    shell.frame(detail::fixed_frame_seconds, has_arrived || frames - frame <= drawn);
    if (has_arrived) return frame;
  }
  return frames;
}

std::uint64_t run_in_window(App& app, Platform& platform, const CommandLine& command) {
  detail::Stopwatch clock;
  std::uint64_t frames = 0;
  for (; frames != command.frames && !interrupted() && platform.poll(app); ++frames) {
    const double seconds = clock.lap();
    app.frame(frames == 0 ? detail::fixed_frame_seconds : seconds);
    if (!Shell::of(app).presented()) std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
  return frames;
}

void save_screenshot(const Shell& shell, const std::string& path) {
  if (path.empty()) return;
  render::save_png(path, shell.picture());
  gimbal::detail::tell(fmt::format("Saved {}", path));
}

int run_demo(CommandLine command, const OpenPlatform& open) {
  if (command.options.replay.empty()) detail::find_demo(command.options.demo);
  const gimbal::detail::InterruptScope interrupt_scope;  // So that no half-written video is left.
  hal::Trace trace(command.trace);
  const std::unique_ptr<Platform> platform = open_window(command, open);
  auto app = std::make_unique<App>(command.options, platform.get());
  Shell& shell = Shell::of(*app);
  if (!command.video.empty()) shell.start_video(command.video);

  const std::uint64_t frames = platform ? run_in_window(*app, *platform, command) : run_headless(shell, command);
  gimbal::detail::attempt_all(
      {[&] { shell.finish(); }, [&] { shell.finish_video(); }, [&] { save_screenshot(shell, command.screenshot); }});
  if (command.json || !platform) detail::print_result(shell, frames, command.json);

  // Errors that the user saw and went on from do not fail the run, but with --frames nobody may be watching.
  const bool failed = shell.failed() && command.frames;
  const detail::MessageCount messages = shell.messages();
  app.reset();
  trace.finish();
  if (command.options.validate && *messages > 0)
    throw Error(ErrorCode::driver, fmt::format("validation gave {} message(s)", messages->load()));
  return failed ? 1 : 0;
}

int run_program(int argc, char** argv, const OpenPlatform& open, bool replays) {
  try {
    std::optional<CommandLine> command = detail::parse_command_line(argc, argv, replays);
    if (command && !command->fresh && argc > 0) command->options.preferences = detail::preferences_path(argv[0]);
    int status = 0;
    if (command && command->list)
      detail::print_demos(command->json);
    else if (command)
      status = run_demo(*std::move(command), open);
    return gimbal::detail::exit_status(status);
  } catch (const std::exception& error) {
    const std::string_view program = argc > 0 ? argv[0] : "error";
    gimbal::detail::tell(fmt::format("{}: {}", program.substr(program.find_last_of("/\\") + 1), error.what()));
    const auto* ours = dynamic_cast<const Error*>(&error);
    const bool unknown_backend = ours && ours->code() == ErrorCode::unknown_backend;
    return unknown_backend || dynamic_cast<const detail::UsageError*>(&error) ? 2 : 1;
  }
}

#ifdef __EMSCRIPTEN__
constexpr auto open_own_window = detail::open_canvas;
#else
constexpr auto open_own_window = detail::open_glfw_window;
#endif

}  // namespace

int run(int argc, char** argv, const OpenPlatform& open) { return run_program(argc, argv, open, false); }
int run(int argc, char** argv) { return run_program(argc, argv, open_own_window, false); }
int replay(int argc, char** argv) { return run_program(argc, argv, open_own_window, true); }

}  // namespace gimbal::sandbox
