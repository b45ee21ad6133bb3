#include "video.hpp"

#include "session/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <system_error>

namespace gimbal::sandbox::detail {
namespace {

const char* container(std::string_view path) {
  if (path.ends_with(".mp4")) return "mp4";
  if (path.ends_with(".mov")) return "mov";
  if (path.ends_with(".mkv")) return "matroska";
  if (path.ends_with(".webm")) return "webm";
  throw UsageError(fmt::format("the video's name must end in .mp4, .mov, .mkv or .webm: \"{}\"", path));
}

[[noreturn]] void video_failed(const std::string& path, std::string_view cause) {
  throw Error(ErrorCode::io, fmt::format("cannot write the video \"{}\": {}", path, cause));
}

}  // namespace

void check_video_name(const std::string& path) { container(path); }

Video::Video(std::string path, std::uint32_t width, std::uint32_t height) : path_(std::move(path)), draft_(path_) {
  // Players want colour at half the resolution, which needs even sides.
  frame_.width = width + width % 2;
  frame_.height = height + height % 2;
  frame_.pixels.resize(std::size_t{4} * frame_.width * frame_.height);
  start();
}

void Video::add(const render::Image& picture) {
  if (picture.width == frame_.width && picture.height == frame_.height) return send(picture.pixels);
  std::ranges::fill(frame_.pixels, 0);
  for (std::size_t y = 0; y < std::min(picture.height, frame_.height); ++y)
    std::memcpy(&frame_.pixels[4 * y * frame_.width], &picture.pixels[4 * y * picture.width],
                std::size_t{4} * std::min(picture.width, frame_.width));
  send(frame_.pixels);
}

void Video::finish() {
  stop();
  draft_.commit();
}

void Video::start() {
  const std::string size = fmt::format("{}x{}", frame_.width, frame_.height);
  const std::string output = "file:" + draft_.name();  // So that no name is taken for an option or a protocol.
  // clang-format off
  const std::vector<std::string> words{
      "ffmpeg", "-loglevel", "level+error", "-f", "rawvideo", "-pixel_format", "rgba", "-video_size", size,
      "-framerate", "60", "-i", "pipe:0", "-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709",
      "-pix_fmt", "yuv420p", "-crf", "18", "-f", container(path_), "-y", output};
  // clang-format on

  try {
    // Ctrl-C must not reach it before the last frame does.
    ffmpeg_.emplace(words, gimbal::detail::Process::CtrlC::withheld);
  } catch (const std::system_error& error) {
    video_failed(path_,
                 fmt::format("ffmpeg did not start ({}). Install it and put it on the PATH", error.code().message()));
  }
}

void Video::send(const std::vector<std::uint8_t>& bytes) {
  if (ffmpeg_->send(std::as_bytes(std::span(bytes)))) return;
  stop();
  video_failed(path_, "ffmpeg stopped early");
}

void Video::stop() {
  const gimbal::detail::Process::Ending ending = ffmpeg_->finish();

  // On a full disk, ffmpeg 5 complains and still ends with status 0. The system's own warnings, such as the loader's,
  // come the same way, so only a line that is marked with ffmpeg's level counts.
  for (const std::string_view level : {"[error] ", "[fatal] "}) {
    const std::size_t start = ending.errors.find(level);
    if (start == std::string::npos) continue;
    const std::string line = ending.errors.substr(start + level.size());
    video_failed(path_, "ffmpeg failed: " + line.substr(0, line.find_first_of("\r\n")));
  }
  if (!ending.failure.empty()) video_failed(path_, "ffmpeg failed: " + ending.failure);
}

}  // namespace gimbal::sandbox::detail
