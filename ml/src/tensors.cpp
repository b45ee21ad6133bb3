// safetensors: eight bytes of header size, a JSON header, and then the tensors, all little-endian.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tensor_stream.hpp"

namespace gimbal::ml {

struct TensorReader::Encoding {
  std::string_view name;
  std::uint64_t size;
  float (*decode)(const char*);
};

namespace {

using Encoding = TensorReader::Encoding;

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t format_version = 1;
const std::string format_key = "gimbal.format";
constexpr std::uint64_t largest_in_memory = std::uint64_t{4} << 30;
constexpr std::uint64_t most_elements = std::uint64_t{1} << 48;
constexpr std::uint64_t largest_header = 4U << 20;
constexpr std::size_t most_dimensions = 8;

template <class T> T read_value(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

float from_half(const char* bytes) {
  const auto bits = read_value<std::uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const float size =
      exponent == 31 ? INFINITY
                     : std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

constexpr std::array<Encoding, 5> encodings{{
    {"F32", 4, read_value<float>},
    {"F64", 8, [](const char* bytes) { return static_cast<float>(read_value<double>(bytes)); }},
    {"I64", 8, [](const char* bytes) { return static_cast<float>(read_value<std::int64_t>(bytes)); }},
    {"F16", 2, from_half},
    {"BF16", 2,
     [](const char* bytes) { return std::bit_cast<float>(std::uint32_t{read_value<std::uint16_t>(bytes)} << 16); }},
}};

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// Saturates, so that a shape cannot wrap round to a size that fits.
std::uint64_t element_count(const Shape& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape)
    count = extent != 0 && count > most_elements / extent ? most_elements + 1 : count * extent;
  return count;
}

Shape unsigned_list(const nlohmann::json& list, const std::string& name) {
  if (!list.is_array() || list.size() > most_dimensions ||
      !std::all_of(list.begin(), list.end(), [](const nlohmann::json& item) { return item.is_number_unsigned(); }))
    fail(ErrorCode::bad_file, "the shape or offsets of tensor '{}' are not up to {} whole numbers", name,
         most_dimensions);
  return list.get<Shape>();
}

TensorReader::Stored describe_tensor(const std::string& name, const nlohmann::json& entry) {
  const auto type = entry.at("dtype").get<std::string>();
  const auto encoding = std::ranges::find(encodings, type, &Encoding::name);
  if (encoding == encodings.end())
    fail(ErrorCode::bad_file, "tensor '{}' is {}, but only F32, F64, F16, BF16 and I64 can be read", name, type);

  TensorReader::Stored stored{&*encoding, unsigned_list(entry.at("shape"), name),
                              unsigned_list(entry.at("data_offsets"), name)};
  if (stored.span.size() != 2 || stored.span[1] < stored.span[0] ||
      stored.span[1] - stored.span[0] != element_count(stored.shape) * encoding->size) {
    fail(ErrorCode::bad_file, "tensor '{}' is {} of shape {}, which does not match its offsets {}", name, type,
         shape_text(stored.shape), shape_text(stored.span));
  }
  return stored;
}

/// The format has no gaps or overlaps, so a small file cannot ask for much memory.
void check_spans(const std::map<std::string, TensorReader::Stored>& stored, std::uint64_t size) {
  std::multimap<Shape, std::string_view> names;
  for (const auto& [name, each] : stored) names.emplace(each.span, name);
  std::uint64_t end = 0;
  for (const auto& [span, name] : names) {
    if (span[0] != end) fail(ErrorCode::bad_file, "tensor '{}' starts at byte {}, not {}", name, span[0], end);
    end = span[1];
  }

  if (end != size) {
    fail(ErrorCode::bad_file, "it is {}: its tensors need {} bytes, and {} follow the header",
         end > size ? "truncated" : "too long", end, size);
  }
}

std::string header_bytes(const TensorFile& file, const std::string& to, const StreamedTensor* streamed) {
  nlohmann::json header{{"__metadata__", file.metadata}};
  header["__metadata__"].update({{format_key, std::to_string(format_version)}, {"format", "pt"}});
  std::uint64_t end = 0;
  const auto add = [&](const std::string& name, const Shape& shape, std::uint64_t count) {
    if (element_count(shape) != count || shape.size() > most_dimensions || header.contains(name)) {
      fail(ErrorCode::invalid_argument, "cannot write {}: tensor '{}' of shape {} has {} values, or a reserved name",
           to, name, shape_text(shape), count);
    }
    const std::uint64_t start = std::exchange(end, end + count * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {start, end}}};
  };
  for (const auto& [name, each] : file.tensors) add(name, each.shape, each.values.size());

  const bool too_large = end > largest_in_memory;
  if (streamed) add(streamed->name, streamed->shape, element_count(streamed->shape));
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize(round_up(text.size(), 8), ' ');

  const std::uint64_t size = text.size();
  if (size > largest_header || too_large) {
    fail(ErrorCode::limit_exceeded, "cannot write {}: the limits are {} bytes, and {} for the header", to,
         largest_in_memory, largest_header);
  }
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text;
}

}  // namespace

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::uint64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return "[" + text + "]";
}

TensorReader::TensorReader(const std::string& path) : header_{.path = path} {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(utf8_path(path), error);
  if (error) fail(ErrorCode::io, "cannot read {}: {}", path, error.message());
  stream_ = std::make_unique<std::ifstream>(utf8_path(path), std::ios::binary);
  if (!*stream_) fail(ErrorCode::io, "cannot read {}: {}", path, std::generic_category().message(errno));
  read_header(size);
}

TensorReader::TensorReader(std::span<const std::byte> bytes, const std::string& name)
    : stream_(
          std::make_unique<std::istringstream>(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()))),
      header_{.path = name} {
  read_header(bytes.size());
}

void TensorReader::read_bytes(std::uint64_t start, std::span<char> bytes) {
  stream_->seekg(static_cast<std::streamoff>(start));
  if (!stream_->read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    fail(ErrorCode::io, "cannot read {} bytes of {} from byte {}", bytes.size(), header_.path, start);
}

void TensorReader::decode_header(std::uint64_t size) {
  std::array<char, 9> start{};
  if (size >= start.size()) read_bytes(0, start);
  if (start.back() != '{')
    fail(ErrorCode::bad_file, "it is not a safetensors file; from PyTorch, save with safetensors.torch.save_file");

  const auto header_size = read_value<std::uint64_t>(start.data());
  if (header_size > largest_header)
    fail(ErrorCode::bad_file, "its header has {} bytes, which is over the limit of {}", header_size, largest_header);
  if (header_size > size - 8) fail(ErrorCode::bad_file, "it is truncated within its header");

  std::string text(header_size, ' ');
  read_bytes(8, text);
  data_start_ = 8 + header_size;

  // The parser and its values' destructors do not recurse, so only the size needs a limit.
  const nlohmann::json header = nlohmann::json::parse(text);
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__")
      stored_.emplace(name, describe_tensor(name, entry));
    else if (!entry.is_null())
      entry.get_to(header_.metadata);
  }
  check_spans(stored_, size - data_start_);
}

void TensorReader::read_header(std::uint64_t size) {
  const std::string& path = header_.path;
  try {
    decode_header(size);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorCode::bad_file, "{}: its header is damaged: {:.300}", path, error.what());
  }

  if (header_.metadata.contains(format_key) && header_.integer(format_key) > format_version) {
    fail(ErrorCode::bad_file, "{}: it has format version {}, but this Gimbal reads up to {}; use a later one", path,
         header_.text(format_key), format_version);
  }
}

const Shape* TensorReader::shape(const std::string& name) const {
  const auto found = stored_.find(name);
  return found == stored_.end() ? nullptr : &found->second.shape;
}

void TensorReader::read(const std::string& name, std::uint64_t first, std::span<float> values) {
  constexpr std::size_t part = 1U << 18;
  const Stored& stored = stored_.at(name);
  const std::uint64_t size = stored.encoding->size;
  std::vector<char> bytes;
  for (std::size_t done = 0; done < values.size(); done += part) {
    const std::size_t count = std::min(part, values.size() - done);
    bytes.resize(count * size);
    read_bytes(data_start_ + stored.span[0] + (first + done) * size, bytes);
    for (std::size_t i = 0; i < count; ++i) values[done + i] = stored.encoding->decode(&bytes[i * size]);
  }
  if (!all_finite(values)) fail(ErrorCode::bad_file, "{}: tensor '{}' holds NaN or infinity", header_.path, name);
}

TensorFile TensorReader::read_all_but(const std::optional<std::string>& left_out) {
  std::uint64_t bytes = 0;
  for (const auto& [name, each] : stored_) bytes += name == left_out ? 0 : each.span[1] - each.span[0];
  if (bytes > largest_in_memory) {
    fail(ErrorCode::limit_exceeded, "{} has {} bytes of tensors, which is over the limit of {}", header_.path, bytes,
         largest_in_memory);
  }

  TensorFile file = header_;
  for (const auto& [name, each] : stored_) {
    if (name == left_out) continue;
    Tensor& tensor = file.tensors[name] = {each.shape, std::vector<float>(element_count(each.shape))};
    read(name, 0, tensor.values);
  }
  return file;
}

void write_tensors(const TensorFile& file, const std::string& to, const StreamedTensor* streamed) {
  const std::string header = header_bytes(file, to, streamed);
  const auto checked = [&](const std::string& name, std::span<const float> values) {
    if (!all_finite(values))
      fail(ErrorCode::not_finite, "cannot write {}: tensor '{}' holds NaN or infinity", to, name);
    return std::as_bytes(values);
  };
  std::vector<std::span<const std::byte>> parts{std::as_bytes(std::span(header))};
  for (const auto& [name, each] : file.tensors)
    if (!each.values.empty()) parts.push_back(checked(name, each.values));

  std::size_t next = 0;
  std::vector<float> streamed_part;
  gimbal::detail::write_file_in_parts(to, [&]() -> std::span<const std::byte> {
    if (next < parts.size()) return parts[next++];
    if (!streamed) return {};
    streamed_part = streamed->next_part();
    return checked(streamed->name, streamed_part);
  });
}

TensorFile TensorFile::read(const std::string& path) { return TensorReader(path).read_all_but({}); }

TensorFile TensorFile::decode(std::span<const std::byte> bytes, const std::string& name) {
  return TensorReader(bytes, name).read_all_but({});
}

void TensorFile::write(const std::string& to) const { write_tensors(*this, to, nullptr); }

const Tensor& TensorFile::tensor(const std::string& name, const Shape& shape) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail(ErrorCode::bad_file, "{}: it has no tensor '{}'", path, name);
  if (found->second.shape != shape || found->second.values.size() != element_count(shape)) {
    fail(ErrorCode::bad_file, "{}: tensor '{}' has shape {} and {} values, but {} is needed", path, name,
         shape_text(found->second.shape), found->second.values.size(), shape_text(shape));
  }
  return found->second;
}

const std::string& TensorFile::text(const std::string& key) const {
  const auto found = metadata.find(key);
  if (found == metadata.end()) fail(ErrorCode::bad_file, "{}: its metadata has no '{}'", path, key);
  return found->second;
}

std::uint64_t TensorFile::integer(const std::string& key) const {
  if (const auto value = parse_number<std::uint64_t>(text(key))) return *value;
  fail(ErrorCode::bad_file, "{}: its '{}' is '{:.100}', not a whole number", path, key, text(key));
}

double TensorFile::number(const std::string& key) const {
  if (const auto value = parse_number<double>(text(key)); value && std::isfinite(*value)) return *value;
  fail(ErrorCode::bad_file, "{}: its '{}' is '{:.100}', not a number", path, key, text(key));
}

}  // namespace gimbal::ml
