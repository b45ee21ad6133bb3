// IDX: two zero bytes, a type, a number of dimensions, their big-endian sizes, and then the values.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/paths.hpp>

#include <zlib.h>
#include <gimbal/ml/data.hpp>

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
      if (rows * columns == 0) fail(ErrorCode::bad_file, "{} is empty: one of its sizes is 0", path);
      if (columns > most_idx_values || rows * columns > most_idx_values)
        fail(ErrorCode::limit_exceeded, "{} claims more values than the limit of {}", path, most_idx_values);
    }
  }

  /// Grows with what the file really holds, whatever its header claims.
  std::vector<std::uint8_t> values() {
    constexpr std::uint64_t piece = 1U << 20;
    const std::uint64_t wanted = rows * columns;
    std::vector<std::uint8_t> bytes;
    for (std::size_t got = piece; got == piece && bytes.size() <= wanted;) {
      bytes.resize(bytes.size() + piece);
      got = read(std::span(bytes).last(piece));
      bytes.resize(bytes.size() - piece + got);
    }

    if (bytes.size() < wanted)
      fail(ErrorCode::bad_file, "{} is truncated: it has {} of its {} values", path, bytes.size(), wanted);
    if (bytes.size() > wanted) fail(ErrorCode::bad_file, "{} is longer than the {} values of its header", path, wanted);
    return bytes;
  }

  const std::string path;
  std::uint64_t rows = 1;
  std::uint64_t columns = 1;

private:
  std::size_t read(std::span<std::uint8_t> bytes) {
    const int got = gzread(file_.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
    int code = Z_OK;
    const char* const cause = gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR) fail(ErrorCode::bad_file, "{} is truncated: its gzip stream ends early", path);
    if (got < 0 || code != Z_OK) fail(ErrorCode::bad_file, "cannot unpack {}", cause);  // zlib names the file.
    return static_cast<std::size_t>(got);
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace

std::array<std::string, 2> detail::idx_files(const std::string& folder, const std::string& part) {
  return {find_idx_file(folder, part + "-images", 3), find_idx_file(folder, part + "-labels", 1)};
}

Samples read_idx(const std::string& folder, const std::string& part, std::uint32_t classes) {
  const std::array<std::string, 2> paths = detail::idx_files(folder, part);
  IdxFile images(paths[0]);
  IdxFile labels(paths[1]);
  if (labels.columns != 1)
    fail(ErrorCode::bad_file, "{} has {} values for each sample, so it holds no labels", labels.path, labels.columns);
  if (images.rows != labels.rows)
    fail(ErrorCode::bad_file, "{} has {} images, but {} has {} labels", images.path, images.rows, labels.path,
         labels.rows);

  Samples samples{.input_columns = static_cast<std::uint32_t>(images.columns)};
  for (const std::uint8_t label : labels.values()) {
    if (label >= classes) {
      fail(ErrorCode::bad_file, "{}: sample {} has label {}, which is out of range for {} classes", labels.path,
           samples.targets.size(), label, classes);
    }
    samples.targets.push_back(label);
  }

  const std::vector<std::uint8_t> pixels = images.values();
  samples.inputs.assign(pixels.begin(), pixels.end());
  for (float& input : samples.inputs) input /= 255;
  return samples;
}

}  // namespace gimbal::ml
