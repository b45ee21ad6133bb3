// safetensors: eight bytes of header size, a JSON header, and then the tensors, all little-endian.
#include <gimbal/hal/detail/files.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "refuse.hpp"
#include "shapes.hpp"

namespace gimbal::ml {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t format_version = 1;
const std::string format_key = "gimbal.format";
constexpr std::uint64_t largest_file = std::uint64_t{4} << 30;
constexpr std::uint64_t largest_header = 4U << 20;
constexpr std::size_t most_dimensions = 8;

template <class T> T read_value(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

float from_half(const std::byte* bytes) {
  const auto bits = read_value<std::uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const float size =
      exponent == 31 ? INFINITY
                     : std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

struct Encoding {
  std::string_view name;
  std::uint64_t size;
  float (*decode)(const std::byte*);
};

constexpr std::array<Encoding, 4> encodings{{
    {"F32", 4, read_value<float>},
    {"F64", 8, [](const std::byte* bytes) { return static_cast<float>(read_value<double>(bytes)); }},
    {"F16", 2, from_half},
    {"BF16", 2,
     [](const std::byte* bytes) {
       return std::bit_cast<float>(std::uint32_t{read_value<std::uint16_t>(bytes)} << 16);
     }},
}};

bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); });
}

/// Saturates, so that a shape cannot wrap round to a size that fits.
std::uint64_t element_count(const Shape& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape)
    count = extent != 0 && count > largest_file / extent ? largest_file + 1 : count * extent;
  return count;
}

struct StoredTensor {
  std::string name;
  const Encoding* encoding;
  Shape shape;
  Shape span;
};

Shape unsigned_list(const nlohmann::json& list, const std::string& name) {
  if (!list.is_array() || list.size() > most_dimensions ||
      !std::all_of(list.begin(), list.end(), [](const nlohmann::json& item) { return item.is_number_unsigned(); }))
    refuse(ErrorCode::bad_file, "the shape or offsets of tensor '{}' are not up to {} whole numbers", name,
           most_dimensions);
  return list.get<Shape>();
}

StoredTensor describe_tensor(const std::string& name, const nlohmann::json& entry) {
  const auto type = entry.at("dtype").get<std::string>();
  const auto* const encoding = std::ranges::find(encodings, type, &Encoding::name);
  if (encoding == encodings.end())
    refuse(ErrorCode::bad_file, "tensor '{}' is {}, but only F32, F64, F16 and BF16 can be read", name, type);
  StoredTensor stored{name, encoding, unsigned_list(entry.at("shape"), name),
                      unsigned_list(entry.at("data_offsets"), name)};
  if (stored.span.size() != 2 || stored.span[1] < stored.span[0] ||
      stored.span[1] - stored.span[0] != element_count(stored.shape) * encoding->size) {
    refuse(ErrorCode::bad_file, "tensor '{}' is {} of shape {}, which does not match its offsets {}", name, type,
           shape_text(stored.shape), shape_text(stored.span));
  }
  return stored;
}

nlohmann::json parse_header(std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  // The parser and its values' destructors do not recurse, so only the size needs a limit.
  nlohmann::json header = nlohmann::json::parse(text);
  if (!header.is_object()) refuse(ErrorCode::bad_file, "its header is not a JSON object");
  return header;
}

void decode_file(std::span<const std::byte> bytes, TensorFile& file) {
  if (bytes.size() < 9 || bytes[8] != std::byte{'{'})
    refuse(ErrorCode::bad_file, "it is not a safetensors file; from PyTorch, save with safetensors.torch.save_file");
  const auto header_size = read_value<std::uint64_t>(bytes.data());
  if (header_size > largest_header)
    refuse(ErrorCode::bad_file, "its header has {} bytes, which is over the limit of {}", header_size, largest_header);
  if (header_size > bytes.size() - 8) refuse(ErrorCode::bad_file, "it is truncated within its header");
  const auto data = bytes.subspan(8 + header_size);

  std::vector<StoredTensor> stored;
  const nlohmann::json header = parse_header(bytes.subspan(8, header_size));
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__")
      stored.push_back(describe_tensor(name, entry));
    else if (!entry.is_null())
      entry.get_to(file.metadata);
  }
  // The format has no gaps or overlaps, so a small file cannot ask for much memory.
  std::ranges::sort(stored, {}, &StoredTensor::span);
  std::uint64_t end = 0;
  for (const StoredTensor& each : stored) {
    if (each.span[0] != end)
      refuse(ErrorCode::bad_file, "tensor '{}' starts at byte {}, not {}", each.name, each.span[0], end);
    end = each.span[1];
  }
  if (end != data.size()) {
    refuse(ErrorCode::bad_file, "it is {}: its tensors need {} bytes, and {} follow the header",
           end > data.size() ? "truncated" : "too long", end, data.size());
  }
  for (const StoredTensor& each : stored) {
    Tensor& tensor = file.tensors[each.name] = {each.shape, std::vector<float>(element_count(each.shape))};
    for (std::size_t i = 0; i < tensor.values.size(); ++i)
      tensor.values[i] = each.encoding->decode(&data[each.span[0] + i * each.encoding->size]);
    if (!all_finite(tensor)) refuse(ErrorCode::bad_file, "tensor '{}' holds NaN or infinity", each.name);
  }
}

}  // namespace

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::uint64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return "[" + text + "]";
}

TensorFile TensorFile::read(const std::string& path) {
  const std::vector<std::byte> bytes = gimbal::detail::read_file(path, largest_file);
  TensorFile file{.path = path};
  try {
    decode_file(bytes, file);
  } catch (const Error& error) {
    refuse(error.code(), "{}: {}", path, error.what());
  } catch (const nlohmann::json::exception& error) {
    refuse(ErrorCode::bad_file, "{}: its header is damaged: {:.300}", path, error.what());
  }
  if (file.metadata.contains(format_key) && file.integer(format_key) > format_version) {
    refuse(ErrorCode::bad_file, "{}: it has format version {}, but this Gimbal reads up to {}; use a later one", path,
           file.text(format_key), format_version);
  }
  return file;
}

void TensorFile::write(const std::string& to) const {
  nlohmann::json header{{"__metadata__", metadata}};
  header["__metadata__"].update({{format_key, std::to_string(format_version)}, {"format", "pt"}});
  std::uint64_t end = 0;
  for (const auto& [name, each] : tensors) {
    if (element_count(each.shape) != each.values.size() || each.shape.size() > most_dimensions ||
        header.contains(name)) {
      refuse(ErrorCode::invalid_argument, "cannot write {}: tensor '{}' of shape {} has {} values, or a reserved name",
             to, name, shape_text(each.shape), each.values.size());
    }
    if (!all_finite(each))
      refuse(ErrorCode::not_finite, "cannot write {}: tensor '{}' holds NaN or infinity", to, name);
    const std::uint64_t start = std::exchange(end, end + each.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", each.shape}, {"data_offsets", {start, end}}};
  }
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize(padded(text.size(), 8), ' ');
  const std::uint64_t header_size = text.size();
  if (header_size > largest_header || 8 + header_size + end > largest_file) {
    refuse(ErrorCode::limit_exceeded, "cannot write {}: the limits are {} bytes, and {} for the header", to,
           largest_file, largest_header);
  }

  std::vector<std::byte> bytes;
  bytes.reserve(8 + header_size + end);
  const auto append = [&](std::span<const std::byte> part) { bytes.insert(bytes.end(), part.begin(), part.end()); };
  append(std::as_bytes(std::span(&header_size, 1)));
  append(std::as_bytes(std::span(text)));
  for (const auto& [name, each] : tensors) append(std::as_bytes(std::span(each.values)));
  gimbal::detail::write_file(to, bytes);
}

const Tensor& TensorFile::tensor(const std::string& name, const Shape& shape) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) refuse(ErrorCode::bad_file, "{}: it has no tensor '{}'", path, name);
  if (found->second.shape != shape || found->second.values.size() != element_count(shape)) {
    refuse(ErrorCode::bad_file, "{}: tensor '{}' has shape {} and {} values, but {} is needed", path, name,
           shape_text(found->second.shape), found->second.values.size(), shape_text(shape));
  }
  return found->second;
}

const std::string& TensorFile::text(const std::string& key) const {
  const auto found = metadata.find(key);
  if (found == metadata.end()) refuse(ErrorCode::bad_file, "{}: its metadata has no '{}'", path, key);
  return found->second;
}

std::uint64_t TensorFile::integer(const std::string& key) const {
  if (const auto value = parse_number<std::uint64_t>(text(key))) return *value;
  refuse(ErrorCode::bad_file, "{}: its '{}' is '{:.100}', not a whole number", path, key, text(key));
}

double TensorFile::number(const std::string& key) const {
  if (const auto value = parse_number<double>(text(key)); value && std::isfinite(*value)) return *value;
  refuse(ErrorCode::bad_file, "{}: its '{}' is '{:.100}', not a number", path, key, text(key));
}

}  // namespace gimbal::ml
