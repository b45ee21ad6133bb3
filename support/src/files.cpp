#include <gimbal/support/console.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/system.hpp>

#include <algorithm>
#include <cerrno>
#include <random>
#include <utility>

namespace gimbal::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// The file that writing to `path` replaces: the one behind a link, and never a device or a folder.
fs::path target_of(const std::string& path) {
  std::error_code ignored;
  fs::path target = utf8_path(path);
  if (fs::is_symlink(target, ignored)) target = fs::weakly_canonical(target, ignored);

  const fs::file_status old = fs::status(target, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old))
    fail(ErrorCode::io, "cannot write {}: it is {}", path, fs::is_directory(old) ? "a folder" : "not a plain file");
  return target;
}

/// TARGET.XXXXXXXX.tmp, with eight random hexadecimal digits.
fs::path draft_name(fs::path target) { return target += fmt::format(".{:08x}.tmp", std::random_device()()); }

bool is_draft_of(const fs::path& target, const fs::path& file) {
  const std::string digits = utf8_text(file.stem().extension());
  return file.extension() == ".tmp" && file.stem().stem() == target.filename() && digits.size() == 9 &&
         digits.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

/// Turns the system's failures into Errors that name the file.
void writing(const std::string& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::system_error& error) {
    fail(ErrorCode::io, "cannot write {}: {}", path, error.code().message());
  }
}

}  // namespace

std::vector<std::byte> read_file(const std::string& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(utf8_path(path), error);
  if (error) fail(ErrorCode::io, "cannot read {}: {}", path, error.message());
  if (size > max_bytes)
    fail(ErrorCode::limit_exceeded, "{} has {} bytes, which is over the limit of {}", path, size, max_bytes);

  const std::unique_ptr<std::FILE, CloseFile> file(open_to_read(utf8_path(path)));
  if (!file) fail(ErrorCode::io, "cannot read {}: {}", path, std::generic_category().message(errno));
  std::vector<std::byte> contents(size);
  if (size != 0 && std::fread(contents.data(), 1, size, file.get()) != size)
    fail(ErrorCode::io, "cannot read all {} bytes of {}", size, path);
  return contents;
}

void write_file(const std::string& path, std::span<const std::byte> contents) {
  write_file_in_parts(path, [&] { return std::exchange(contents, {}); });
}

void write_file_in_parts(const std::string& path, const std::function<std::span<const std::byte>()>& next_part) {
  const fs::path target = target_of(path);
  writing(path, [&] {
    DraftFile draft(draft_name(target), false);
    for (auto part = next_part(); !part.empty(); part = next_part()) draft.write(part);
    draft.rename(target);
  });
}

struct ForeignDraft::State {
  std::string path;
  fs::path target = target_of(path);
  DraftFile draft{draft_name(target), true};
};

ForeignDraft::ForeignDraft(const std::string& path) {
  // NOLINTNEXTLINE(modernize-make-unique): older Clang cannot make an aggregate that way.
  writing(path, [&] { state_.reset(new State{path}); });
}

ForeignDraft::~ForeignDraft() = default;

std::string ForeignDraft::name() const { return utf8_text(state_->draft.name()); }

void ForeignDraft::commit() {
  writing(state_->path, [&] { state_->draft.rename(state_->target); });
}

void check_destination(const std::string& path) {
  if (path.empty()) return;
  std::error_code ignored;
  const fs::path target = target_of(path);
  const fs::path folder = fs::absolute(target, ignored).parent_path();
  if (!fs::is_directory(folder, ignored))
    fail(ErrorCode::io, "cannot write {}: there is no folder {}", path, utf8_text(folder));

  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    if (is_draft_of(target, entry.path())) DraftFile::remove_if_abandoned(entry.path());

  // A draft with a name, since that may be too long.
  const ForeignDraft trial(path);
}

bool same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code ignored;
  const fs::path one = fs::weakly_canonical(fs::absolute(utf8_path(first), ignored), ignored);
  const fs::path other = fs::weakly_canonical(fs::absolute(utf8_path(second), ignored), ignored);
  // The second test finds two spellings on a file system that ignores letter case.
  return (!one.empty() && one == other) || fs::equivalent(one, other, ignored);
}

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(utf8_path(path), ignored);
}

std::string unused_file_name(std::string_view name, std::string_view extension) {
  std::string stem(name);
  std::ranges::replace_if(
      stem, [](char c) { return c == '/' || c == '\\' || c == ':'; }, '-');
  for (int number = 1;; ++number) {
    const std::string path = fmt::format("{}-{:03}.{}", stem, number, extension);
    if (!file_exists(path)) return utf8_text(fs::absolute(utf8_path(path)));
  }
}

void attempt_all(std::initializer_list<std::function<void()>> steps) {
  std::exception_ptr first;
  for (const std::function<void()>& step : steps) {
    try {
      step();
    } catch (const std::exception& error) {
      if (first)
        tell(fmt::format("error: {}", error.what()));
      else
        first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

void write_or_warn(const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::io) throw;
    tell(fmt::format("warning: {}", error.what()));
  }
}

}  // namespace gimbal::detail
