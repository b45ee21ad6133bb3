// IDX: two zero bytes, a type, a number of dimensions, their big-endian sizes, and then the values.
#include "idx.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/paths.hpp>

#include <zlib.h>

#include <cerrno>

namespace gimbal::ml {
namespace {

constexpr std::uint64_t most_idx_values = std::uint64_t{1} << 31;

std::string find_idx_file(const std::string& folder, const std::string& stem, int dimensions) {
  std::error_code error;
  if (!std::filesystem::is_directory(utf8_path(folder), error)) fail(ErrorCode::io, "{} is not a folder", folder);
  for (const char* suffix : {"", ".gz"}) {
    for (const char separator : {'-', '.'}) {
      const auto path = utf8_path(folder) / fmt::format("{}{}idx{}-ubyte{}", stem, separator, dimensions, suffix);
      if (std::filesystem::is_regular_file(path, error)) return utf8_text(path);
    }
  }
  fail(ErrorCode::io, "{0} holds no file {1}-idx{2}-ubyte or {1}.idx{2}-ubyte, with or without .gz", folder, stem,
       dimensions);
}

gzFile open_gzip(const std::string& path) {
#ifdef _WIN32
  return gzopen_w(utf8_path(path).c_str(), "rb");
#else
  return gzopen(path.c_str(), "rb");
#endif
}

/// zlib reads plain files as well as gzipped ones.
class IdxFile {
public:
  explicit IdxFile(std::string name) : path(std::move(name)), file_(open_gzip(path), gzclose) {
    if (!file_) fail(ErrorCode::io, "cannot read {}: {}", path, std::generic_category().message(errno));
    std::array<std::uint8_t, 4> word{};
    if (read(word) != 4 || word[0] != 0 || word[1] != 0 || word[3] == 0)
      fail(ErrorCode::bad_file, "{} is not an IDX file", path);
    if (word[2] != 8)
      fail(ErrorCode::bad_file, "{} has values of type {:#04x}, but only bytes (0x08) can be read", path, word[2]);

    const int dimensions = word[3];
    for (int i = 0; i < dimensions; ++i) {
      if (read(word) != 4) fail(ErrorCode::bad_file, "{} is truncated within its header", path);
      const std::uint64_t size = std::uint64_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3];
      (i == 0 ? rows : columns) *= size;
      if (i != 0) sizes_.push_back(static_cast<std::uint32_t>(size));
      if (rows * columns == 0) fail(ErrorCode::bad_file, "{} is empty: one of its sizes is 0", path);
      if (columns > most_idx_values || rows * columns > most_idx_values)
        fail(ErrorCode::limit_exceeded, "{} claims more values than the limit of {}", path, most_idx_values);
    }
  }

  /// Images are HEIGHT by WIDTH, or that by up to four channels. Anything else counts as flat.
  SampleShape shape() const {
    if (sizes_.size() == 2) return {1, sizes_[0], sizes_[1]};
    if (sizes_.size() == 3 && sizes_[2] <= 4) return {sizes_[2], sizes_[0], sizes_[1]};
    return {static_cast<std::uint32_t>(columns)};
  }

  /// Throws if the file is too small for what its header claims, so that no memory is set aside for that.
  void check_claim() {
    constexpr std::uint64_t best_compression = 1032;
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(utf8_path(path), error);
    if (error || rows * columns <= size * (gzdirect(file_.get()) != 0 ? 1 : best_compression)) return;

    std::vector<std::uint8_t> bytes(piece);
    std::uint64_t held = 0;
    while (const std::size_t got = read(bytes)) held += got;
    truncated(held);
  }

  /// Whole rows at a time.
  void read_rows(const std::function<void(std::span<const std::uint8_t>)>& take) {
    const std::uint64_t wanted = rows * columns;
    std::vector<std::uint8_t> bytes(
        static_cast<std::size_t>(std::min(std::max<std::uint64_t>(piece / columns, 1) * columns, wanted)));
    for (std::uint64_t done = 0; done < wanted; done += bytes.size()) {
      bytes.resize(static_cast<std::size_t>(std::min<std::uint64_t>(bytes.size(), wanted - done)));
      if (const std::size_t got = read(bytes); got < bytes.size()) truncated(done + got);
      take(bytes);
    }

    if (read(std::span(bytes).first(1)) != 0)
      fail(ErrorCode::bad_file, "{} is longer than the {} values of its header", path, wanted);
  }

  const std::string path;
  std::uint64_t rows = 1;
  std::uint64_t columns = 1;

private:
  static constexpr std::size_t piece = 4U << 20;

  [[noreturn]] void truncated(std::uint64_t held) const {
    fail(ErrorCode::bad_file, "{} is truncated: it has {} of its {} values", path, held, rows * columns);
  }

  std::size_t read(std::span<std::uint8_t> bytes) {
    const int got = gzread(file_.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
    int code = Z_OK;
    const char* const cause = gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR) fail(ErrorCode::bad_file, "{} is truncated: its gzip stream ends early", path);
    if (got < 0 || code != Z_OK) fail(ErrorCode::bad_file, "cannot unpack {}", cause);  // zlib names the file.
    return static_cast<std::size_t>(got);
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<std::uint32_t> sizes_;  // All but the first.
};

}  // namespace

std::array<std::string, 2> detail::idx_files(const std::string& folder, const std::string& part) {
  return {find_idx_file(folder, part + "-images", 3), find_idx_file(folder, part + "-labels", 1)};
}

SampleShape detail::idx_image_shape(const std::string& folder, const std::string& part) {
  return IdxFile(idx_files(folder, part).front()).shape();
}

std::vector<float> stream_idx(const std::string& folder, const std::string& part, std::uint32_t classes,
                              const ImageSink& sink) {
  const std::array<std::string, 2> paths = detail::idx_files(folder, part);
  IdxFile images(paths[0]);
  IdxFile labels(paths[1]);
  if (labels.columns != 1)
    fail(ErrorCode::bad_file, "{} has {} values for each sample, so it holds no labels", labels.path, labels.columns);
  if (images.rows != labels.rows)
    fail(ErrorCode::bad_file, "{} has {} images, but {} has {} labels", images.path, images.rows, labels.path,
         labels.rows);

  std::vector<float> targets;
  labels.read_rows([&](std::span<const std::uint8_t> bytes) {
    for (const std::uint8_t label : bytes) {
      if (label >= classes)
        fail(ErrorCode::bad_file, "{}: sample {} has label {}, which is out of range for {} classes", labels.path,
             targets.size(), label, classes);
      targets.push_back(label);
    }
  });

  images.check_claim();
  sink.begin(images.rows, images.shape());
  images.read_rows(sink.take);
  return targets;
}

Samples read_idx(const std::string& folder, const std::string& part, std::uint32_t classes) {
  Samples samples;
  const auto begin = [&](std::uint64_t count, const SampleShape& shape) {
    samples.input_columns = static_cast<std::uint32_t>(shape.size());
    samples.inputs.reserve(static_cast<std::size_t>(count * shape.size()));
  };
  samples.targets =
      stream_idx(folder, part, classes, {begin, [&](std::span<const std::uint8_t> pixels) {
                                           samples.inputs.insert(samples.inputs.end(), pixels.begin(), pixels.end());
                                         }});

  for (float& input : samples.inputs) input /= 255;
  return samples;
}

}  // namespace gimbal::ml
