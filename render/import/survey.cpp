#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "import.hpp"

namespace gimbal::render::detail {

namespace {

using Json = nlohmann::json;
constexpr int max_nesting = 512;

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

/// Assimp follows children by recursion, and copies a node for each of its parents.
void check_node_tree(const Json& nodes) {
  const std::size_t root = nodes.size();
  std::vector<std::size_t> parents(root, root);
  for (std::size_t node = 0; node < root; ++node) {
    for (const Json& entry : member(nodes.at(node), "children")) {
      const auto child = entry.get<std::size_t>();
      require(child < root, "node {} has the child {}, which does not exist", node, child);
      require(std::exchange(parents[child], node) == root, "node {} has more than one parent", child);
    }
  }

  for (std::size_t node = 0; node < root; ++node) {
    int depth = 0;
    for (std::size_t above = node; above != root; above = parents[above])
      require(++depth <= max_nesting, "its nodes form a loop, or nest deeper than the limit of {}", max_nesting);
  }
}

Survey survey_gltf(std::string_view text) {
  const Json gltf = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    require(depth <= max_nesting, "its JSON nests deeper than the limit of {}", max_nesting);
    return true;
  });

  const Json& nodes = member(gltf, "nodes");
  if (!nodes.is_array()) return {};
  check_node_tree(nodes);
  Survey found;
  const Json& clips = member(gltf, "animations");
  for (std::size_t clip = 0; clip < clips.size(); ++clip) {
    for (const Json& channel : member(clips.at(clip), "channels")) {
      const Json& sampler = clips[clip].at("samplers").at(channel.at("sampler").get<std::size_t>());
      const Json& target = channel.at("target");
      if (member(sampler, "interpolation") != "STEP" || !target.contains("node")) continue;
      const auto node = target["node"].get<std::size_t>();
      found.steps.emplace(clip, nodes.at(node).value("name", fmt::format("nodes[{}]", node)), target.value("path", ""));
    }
  }
  return found;
}

/// The header is 12 bytes, and the first chunk is JSON.
Survey survey_glb(std::string_view file) {
  std::array<std::uint32_t, 5> header{};
  require(file.size() >= sizeof header, "it is cut short");
  std::memcpy(header.data(), file.data(), sizeof header);
  require(header[2] <= file.size(), "it is cut short, at {} of {} bytes", file.size(), header[2]);
  const std::string_view json = file.substr(sizeof header, header[3]);
  return survey_gltf(json.substr(0, json.find('\0')));
}

bool is_ply(std::string_view file) { return file.starts_with("ply\n") || file.starts_with("ply\r"); }

Survey survey_ply(std::string_view file) {
  const std::string_view header = file.substr(0, file.find("end_header"));
  require(header.size() < file.size(), "its header has no end_header, so it may be cut short");
  Survey found;
  std::size_t elements = 0;
  for (std::size_t at = 0; (at = header.find("\nelement ", at + 1)) != std::string_view::npos;) {
    std::string_view line = header.substr(at + 1, header.find('\n', at + 1) - at - 1);
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    std::size_t count = 0;
    std::from_chars(line.data() + line.find_last_of(" \t") + 1, line.data() + line.size(), count);
    elements += std::min(count, file.size());
    found.declares_faces = found.declares_faces || (count > 0 && line.starts_with("element face"));
  }

  const std::string_view body = file.substr(header.size());
  const std::size_t room = is_text_ply(file) ? std::count(body.begin(), body.end() - 1, '\n') : body.size();
  require(elements <= room, "it is cut short: it holds fewer elements than its header declares");
  return found;
}

}  // namespace

bool is_text_ply(std::string_view file) {
  return is_ply(file) && file.substr(0, file.find("end_header")).find("format ascii") != std::string_view::npos;
}

Survey survey(std::string_view file) {
  if (file.starts_with("glTF")) return survey_glb(file);
  if (is_ply(file)) return survey_ply(file);
  const std::size_t first = file.find_first_not_of(" \t\r\n");
  const bool json = first != std::string_view::npos && file[first] == '{' && file.find('\0') == std::string_view::npos;
  return json ? survey_gltf(file) : Survey{};
}

}  // namespace gimbal::render::detail
