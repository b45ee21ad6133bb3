#pragma once

#include <gimbal/render/image.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/process.hpp>

namespace gimbal::sandbox::detail {

/// Throws UsageError unless the name ends as a video that can be written does.
void check_video_name(const std::string& path);

/// 60 frames a second, piped to ffmpeg. The file takes its name only in `finish`; without that, nothing is left.
class Video {
public:
  Video(std::string path, std::uint32_t width, std::uint32_t height);

  /// A picture of another size is cropped or padded.
  void add(const render::Image& picture);
  void finish();
  const std::string& path() const { return path_; }

private:
  void start();
  void send(const std::vector<std::uint8_t>& bytes);
  /// Waits for ffmpeg, and throws if it failed.
  void stop();

  std::string path_;
  gimbal::detail::ForeignDraft draft_;
  render::Image frame_;
  std::optional<gimbal::detail::Process> ffmpeg_;  // Last, so that it has ended when the draft is removed.
};

}  // namespace gimbal::sandbox::detail
