#pragma once

#include <gimbal/render/image.hpp>

namespace gimbal::sandbox::detail {

/// Throws UsageError unless the name ends as a video that can be written does.
void check_video_name(const std::string& path);

/// 60 frames a second, piped to ffmpeg. The file takes its name only in `finish`; without that, nothing is left.
class Video {
public:
  Video(std::string path, std::uint32_t width, std::uint32_t height);
  Video(const Video&) = delete;
  Video& operator=(const Video&) = delete;
  ~Video();

  /// A picture of another size is cropped or padded.
  void add(const render::Image& picture);
  void finish();
  const std::string& path() const { return path_; }

private:
  void start();
  void send(const std::vector<std::uint8_t>& bytes);
  /// Returns whether ffmpeg succeeded.
  bool stop();

  std::string path_;
  std::string temporary_;
  render::Image frame_;
  int input_ = -1;
  int process_ = 0;
};

}  // namespace gimbal::sandbox::detail
