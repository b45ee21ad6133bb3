// The container of a glTF file, its extensions, and where its buffers and images are.
#include "gltf_file.hpp"

#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "decode_image.hpp"

namespace gimbal::render::detail {
namespace {

using Json = nlohmann::json;
constexpr int max_nesting = 512;

/// A file may unpack to this many values for each of its bytes, and this many more.
constexpr std::uint64_t values_a_byte = 256;
constexpr std::uint64_t free_values = std::uint64_t{1} << 25;

constexpr auto known_extensions = std::to_array<std::string_view>({
#ifdef GIMBAL_HAS_DRACO
    "KHR_draco_mesh_compression",
#endif
#ifdef GIMBAL_HAS_MESHOPTIMIZER
    "EXT_meshopt_compression",
#endif
    "EXT_mesh_gpu_instancing", "KHR_lights_punctual", "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness", "KHR_materials_unlit", "KHR_mesh_quantization", "KHR_texture_transform",
    "KHR_xmp_json_ld"});

/// The JSON of a file, and the bytes of its own buffer if it is binary.
struct Chunks {
  std::string_view json, buffer;
  bool first_version = false;
};

Chunks chunks_of(std::string_view file) {
  if (!file.starts_with("glTF")) return {file};
  const auto word = [&](std::size_t at) {
    require(at + 4 <= file.size(), "it is cut short");
    std::uint32_t value = 0;
    std::memcpy(&value, file.data() + at, sizeof value);
    return value;
  };
  require(word(8) <= file.size(), "it is cut short, at {} of {} bytes", file.size(), word(8));
  if (word(4) == 1) return {.first_version = true};
  require(word(4) == 2, "it is binary glTF of version {}, and only 2 is known", word(4));

  Chunks chunks;
  file = file.substr(0, word(8));
  for (std::size_t at = 12; at + 8 <= file.size(); at += std::size_t{8} + word(at)) {
    require(word(at) <= file.size() - at - 8, "it is cut short, within a chunk");
    const std::string_view type = file.substr(at + 4, 4), contents = file.substr(at + 8, word(at));
    if (type == "JSON" && chunks.json.empty()) chunks.json = contents.substr(0, contents.find('\0'));
    if (type.starts_with("BIN") && chunks.buffer.empty()) chunks.buffer = contents;
  }
  return chunks;
}

/// TinyGLTF follows nesting by recursion. The parser's own callback would make it slow in the square of a list's
/// length.
Json parse_json(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      quoted = !quoted;
    else if (!quoted)
      depth += text[i] == '[' || text[i] == '{' ? 1 : text[i] == ']' || text[i] == '}' ? -1 : 0;
    require(depth <= max_nesting, "its JSON nests deeper than the limit of {}", max_nesting);
  }
  require(depth <= 0 || trimmed(text).ends_with('}'), "its JSON is cut short");

  Json json = Json::parse(text, nullptr, true, true);
  require(json.is_object(), "it is JSON, but not glTF");
  return json;
}

void check_extensions(const Json& json, Draft& draft) {
  const auto unknown = [&](const char* list) {
    std::vector<std::string> names = json.value(list, std::vector<std::string>());
    std::erase_if(names, [](const std::string& name) { return std::ranges::count(known_extensions, name) > 0; });
    return names;
  };
  for (const std::string& name : unknown("extensionsRequired"))
    fail(ErrorCode::bad_file, "it requires the extension {}, which this Gimbal lacks", name);
  for (const std::string& name : unknown("extensionsUsed"))
    draft.warn(fmt::format("the extension {} is left out", name));
}

/// TinyGLTF passes over what it cannot read of these, where a part of the model would then be missing in silence.
void check_parts(const Json& json, const tinygltf::Model& gltf) {
  const auto check = [&](const char* list, const char* parts, const auto& read, auto count) {
    require(!json.contains(list) || (json[list].is_array() && json[list].size() == read.size()), "its {} are no list",
            list);
    for (std::size_t i = 0; i < read.size(); ++i)
      require(count(read[i]) == json[list][i].value(parts, Json::array()).size(), "the {} of {}[{}] are damaged", parts,
              list, i);
  };
  check("meshes", "primitives", gltf.meshes, [](const auto& mesh) { return mesh.primitives.size(); });
  check("nodes", "children", gltf.nodes, [](const auto& node) { return node.children.size(); });
  check("scenes", "nodes", gltf.scenes, [](const auto& scene) { return scene.nodes.size(); });
}

/// Some versions of TinyGLTF refuse indices that have no view, as Draco's have none. They are given an empty one.
void lend_views(Json& json) {
  if (!json.contains("accessors")) return;
  Json& views = json["bufferViews"];
  for (Json& accessor : json["accessors"]) accessor.emplace("bufferView", views.size());
  views.push_back({{"buffer", 0}, {"byteLength", 1}});
}

std::string without_percent_escapes(const std::string& uri) {
  std::string text;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = uri.data() + i + 1;
    const bool escape =
        uri[i] == '%' && i + 2 < uri.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += escape ? static_cast<char>(byte) : uri[i];
    i += escape ? 2 : 0;
  }
  return text;
}

/// TinyGLTF takes only a few media types, so each is passed off as plain bytes.
std::string decode_data_uri(const std::string& uri) {
  const std::size_t start = uri.find(";base64,");
  std::vector<unsigned char> bytes;
  std::string type;
  require(start != std::string::npos &&
              tinygltf::DecodeDataURI(&bytes, type, "data:application/octet-stream" + uri.substr(start), 0, false),
          "a data URI is not base 64");
  return {bytes.begin(), bytes.end()};
}

/// Exporters do not all escape a name, so it is tried as written too.
std::string file_name_in(const std::string& uri, Draft& draft) {
  const std::string name = without_percent_escapes(uri);
  return draft.find_file(name) ? name : uri;
}

}  // namespace

const tinygltf::Value& member(const tinygltf::Value& object, const char* key) {
  static const tinygltf::Value absent;
  return object.Has(key) ? object.Get(key) : absent;
}

const tinygltf::Value& member(const tinygltf::ExtensionMap& extensions, const char* name) {
  static const tinygltf::Value absent;
  const auto found = extensions.find(name);
  return found != extensions.end() ? found->second : absent;
}

double number_or(const tinygltf::Value& value, double otherwise) {
  return value.IsNumber() ? value.GetNumberAsDouble() : otherwise;
}

std::int64_t whole_or(const tinygltf::Value& value, std::int64_t otherwise) {
  if (!value.IsNumber()) return otherwise;
  const double number = value.GetNumberAsDouble();
  require(number >= 0 && number < 0x1p31, "an extension has {} for a count or an index", number);
  return static_cast<std::int64_t>(number);
}

std::vector<double> numbers_in(const tinygltf::Value& array) {
  std::vector<double> numbers(array.ArrayLen());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = number_or(array.Get(static_cast<int>(i)), NAN);
  return numbers;
}

std::unique_ptr<GltfFile> GltfFile::open(std::string_view file, Draft& draft) {
  const Chunks chunks = chunks_of(file);
  if (chunks.first_version) return nullptr;
  Json json = parse_json(chunks.json);
  const Json asset = json.value("asset", Json::object());
  const Json given = asset.value("version", Json("2.0"));
  const std::string version = asset.value("minVersion", given.is_string() ? given.get<std::string>() : given.dump());
  if (version.starts_with('1')) return nullptr;
  require(asset.contains("minVersion") ? version == "2.0" : version.starts_with('2'),
          "it needs version {} of glTF, and only 2.0 is known", version);
  check_extensions(json, draft);

  // These are read here, since TinyGLTF would refuse meshopt's buffers, take a + for a space and decode every image.
  const auto take_sources = [&](const char* list) {
    std::vector<Source> sources;
    for (const Json& each : json.value(list, Json::array()))
      sources.push_back({each.value("uri", ""), each.value<std::int64_t>("bufferView", -1),
                         each.value<std::uint64_t>("byteLength", 0)});
    json.erase(list);
    return sources;
  };
  std::unique_ptr<GltfFile> opened(new GltfFile(draft));
  opened->budget_ = free_values + values_a_byte * file.size();
  opened->images_ = take_sources("images");
  opened->read_buffers(take_sources("buffers"), chunks.buffer);

  lend_views(json);
  const std::string text = json.dump();
  std::string error, warning;
  const bool parsed = tinygltf::TinyGLTF().LoadASCIIFromString(
      &opened->gltf, &error, &warning, text.data(), static_cast<unsigned>(text.size()), "", tinygltf::NO_REQUIRE);
  require(parsed, "it is not valid glTF: {}", trimmed(error));
  check_parts(json, opened->gltf);
  return opened;
}

void GltfFile::read_buffers(std::span<const Source> sources, std::string_view chunk) {
  std::map<std::string, std::string_view> files;
  for (const Source& source : sources) {
    // Only the first may be the file's own. Any other with no URI stands for what meshopt unpacks.
    if (source.uri.empty()) {
      buffers_.push_back(buffers_.empty() ? chunk.substr(0, source.length) : std::string_view());
      continue;
    }
    if (source.uri.starts_with("data:")) {
      buffers_.push_back(keep(decode_data_uri(source.uri)));
      continue;
    }

    const std::optional<std::string> path = draft_.find_file(file_name_in(source.uri, draft_));
    if (!path) fail(ErrorCode::bad_file, "its buffer '{}' is missing", source.uri);
    const auto [known, fresh] = files.try_emplace(*path);
    if (fresh) known->second = keep(read_whole(*path));
    if (fresh) budget_ += values_a_byte * known->second.size();
    require(known->second.size() >= source.length, "its buffer '{}' is cut short, at {} of {} bytes", source.uri,
            known->second.size(), source.length);
    buffers_.push_back(known->second);
  }
}

std::string GltfFile::image_name(std::int64_t image) const {
  const std::string& uri = item(images_, image, "image").uri;
  return uri.empty() || uri.starts_with("data:") ? fmt::format("images[{}]", image) : uri;
}

Image GltfFile::read_image(std::int64_t image) {
  const Source& source = item(images_, image, "image");
  const auto decode = [&](std::string_view bytes) {
    return decode_image(std::as_bytes(std::span(bytes)), image_name(image));
  };
  if (source.uri.empty()) return decode(view(source.view));
  if (source.uri.starts_with("data:")) return decode(decode_data_uri(source.uri));
  return draft_.load_picture(file_name_in(source.uri, draft_));
}

void GltfFile::spend(std::uint64_t values) {
  require(values <= budget_, "it unpacks to over {} values for each of its bytes, which is the limit", values_a_byte);
  budget_ -= values;
}

}  // namespace gimbal::render::detail
