#include "video.hpp"

#include "settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

#ifndef _WIN32
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ;
#endif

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

Video::Video(std::string path, std::uint32_t width, std::uint32_t height)
    : path_(std::move(path)), temporary_(fmt::format("{}.{:08x}.part", path_, std::random_device{}())) {
  // Players want colour at half the resolution, which needs even sides.
  frame_.width = width + width % 2;
  frame_.height = height + height % 2;
  frame_.pixels.resize(std::size_t{4} * frame_.width * frame_.height);
  start();
}

Video::~Video() {
  stop();
  std::remove(temporary_.c_str());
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
  if (!stop()) video_failed(path_, "ffmpeg failed");
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) video_failed(path_, std::strerror(errno));
}

#ifdef _WIN32

void Video::start() { throw Error(ErrorCode::unsupported, "video cannot be recorded on Windows"); }
void Video::send(const std::vector<std::uint8_t>&) {}
bool Video::stop() { return false; }

#else

void Video::start() {
  const std::string size = fmt::format("{}x{}", frame_.width, frame_.height);
  const std::string output = "file:" + temporary_;  // So that no name is taken for an option or a protocol.
  // clang-format off
  const std::array<const char*, 30> arguments{
      "ffmpeg", "-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgba", "-video_size", size.c_str(),
      "-framerate", "60", "-i", "pipe:0", "-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709",
      "-pix_fmt", "yuv420p", "-crf", "18", "-f", container(path_), "-y", output.c_str()};
  // clang-format on

  // A socket, since writing to a pipe whose reader has died would raise a signal.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) video_failed(path_, std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  // In a group of its own, Ctrl-C does not reach it before the last frame does.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, "ffmpeg", &actions, &attributes, const_cast<char* const*>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  if (error != 0) {
    close(ends[1]);
    video_failed(path_,
                 fmt::format("ffmpeg did not start ({}). Install it and put it on the PATH", std::strerror(error)));
  }
  input_ = ends[1];
  process_ = process;
}

void Video::send(const std::vector<std::uint8_t>& bytes) {
  for (std::size_t sent = 0; sent < bytes.size();) {
    const ssize_t count = ::send(input_, &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) video_failed(path_, "ffmpeg stopped early");
    if (count > 0) sent += static_cast<std::size_t>(count);
  }
}

bool Video::stop() {
  if (process_ == 0) return false;
  close(input_);
  int status = -1;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status == 0;
}

#endif

}  // namespace gimbal::sandbox::detail
