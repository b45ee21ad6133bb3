#include <gimbal/hal/detail/console.hpp>
#include <gimbal/hal/detail/files.hpp>
#include <gimbal/ml/detail/checkpoint_path.hpp>

namespace gimbal::ml::detail {

using gimbal::detail::file_exists;
using gimbal::detail::tell;

CheckpointPath::CheckpointPath(std::string save, const std::string& resume)
    : path_(std::move(save)), holds_another_run_(file_exists(path_) && !gimbal::detail::same_file(path_, resume)) {}

void CheckpointPath::announce() const {
  if (holds_another_run_)
    tell("warning: " + path_ + " will be replaced; to go on from it, press Ctrl-C now and give --resume");
}

void CheckpointPath::save(bool last, const Writer& write) {
  if (path_.empty()) return;
  const auto replace = [&] {
    write(path_);
    holds_another_run_ = false;
  };
  if (last)
    replace();
  else
    gimbal::detail::write_or_warn(replace);
}

std::string CheckpointPath::save_interrupted(const Writer& write) const {
  std::string path =
      path_.empty() || holds_another_run_ ? gimbal::detail::unused_file_name("interrupted", "safetensors") : path_;
  write(path);
  return path;
}

void warn_of_replacing(const std::string& path) {
  if (file_exists(path)) tell("warning: " + path + " will be replaced; to keep it, press Ctrl-C now");
}

}  // namespace gimbal::ml::detail
