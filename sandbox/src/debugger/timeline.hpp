#pragma once

#include "recording/difference.hpp"
#include "recording/file.hpp"
#include "recording/player.hpp"

namespace gimbal::sandbox::detail {

/// Which moment the user is looking at: the present, one of the history, or one of a file.
class Timeline {
public:
  /// Opens a recording, and one to compare it with if that name is not empty. There is then no present.
  void open(const std::string& path, const std::string& other_path);
  /// Returns to the present, and takes its past from here. Null is none.
  void use_history(const link::recording::Archive* history);

  /// Null unless a recording is open.
  const link::recording::FileArchive* file() const { return file_.get(); }
  const link::recording::Archive* archive() const { return archive_; }
  bool is_in_past() const { return at_.has_value(); }
  /// The first step and the last that can be shown.
  std::pair<std::uint64_t, std::uint64_t> range() const;
  /// Of the file.
  std::uint64_t frame_count() const;

  /// Goes as near to a step as there is. The last of a history is the present.
  void seek_step(std::uint64_t step);
  /// Lets recorded time pass. Returns false at the end of a file.
  bool play(double seconds);
  /// Goes on to the next frame that was drawn, or to the first after `rewind`.
  void next_frame();
  void rewind();

  /// Reads the moment into the player. Call it only in the past.
  link::recording::Player& load(const hal::Device& device);
  /// As of the last `load`, or null.
  const link::recording::Player* player() const { return player_.get(); }
  /// Call it before the render device changes.
  void release_device();

  /// The other recording at the step last loaded, or null if there is none or it has ended.
  const link::recording::WorldReplay* other() const { return other_is_there_ ? other_.get() : nullptr; }
  bool compares() const { return other_ != nullptr; }
  const std::optional<link::recording::Difference>& difference() const { return difference_; }

private:
  void go_to(std::size_t moment);
  void upload_particles(const hal::Device& device);

  std::unique_ptr<link::recording::FileArchive> file_;
  std::unique_ptr<link::recording::FileArchive> other_file_;
  const link::recording::Archive* archive_ = nullptr;
  std::unique_ptr<link::recording::Player> player_;
  std::unique_ptr<link::recording::WorldReplay> other_;
  bool other_is_there_ = false;
  std::optional<link::recording::Difference> difference_;

  std::optional<std::size_t> at_;
  bool as_drawn_ = false;
  double clock_ = 0;
  std::vector<hal::Owned<hal::Buffer<float4>>> particle_buffers_;
  std::optional<link::recording::Address> particles_version_;
};

}  // namespace gimbal::sandbox::detail
