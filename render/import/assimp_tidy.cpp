#include <gimbal/support/numbers.hpp>

#include <cstring>

#include "assimp_file.hpp"

namespace gimbal::render::detail {
namespace {

/// A header of 80 bytes, which may start as a text file does, the number of triangles, and 50 bytes for each.
Tidied tidy_binary_stl(std::string file) {
  require(file.size() >= 84, "it is cut short, within its header");
  std::uint32_t count = 0;
  std::memcpy(&count, &file[80], sizeof count);
  const std::uint64_t size = 84 + std::uint64_t{50} * count;
  require(file.size() >= size, "it is cut short, at {} of {} bytes", file.size(), size);
  require(file.size() - size < 50, "it declares {} triangles, but is long enough for {}", count,
          (file.size() - 84) / 50);
  file.resize(static_cast<std::size_t>(size));
  return {std::move(file), ".stl"};
}

Tidied tidy_text_stl(std::string_view text) {
  Tidied tidied{.type = ".stl"};
  std::string last;
  std::size_t solid = 0;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (line.empty() || line.starts_with('#') || line == "\x1a") continue;
    const bool was_empty = last == "solid";
    last = ascii_lower(take_word(line));
    if (last == "end") last += ascii_lower(take_word(line));
    if (last == "solid") solid = tidied.bytes.size();
    tidied.bytes += last + ' ' + (last.ends_with("solid") ? std::string(line) : ascii_lower(line)) + '\n';
    if (was_empty && last == "endsolid") tidied.bytes.resize(solid);  // Assimp refuses a solid with no faces.
  }
  require(last.starts_with("endsolid"), "it has no endsolid, so it may be cut short");
  require(!tidied.bytes.empty(), "it has no geometry");
  return tidied;
}

std::size_t count_words(std::string_view line) {
  std::size_t count = 0;
  for (; !line.empty(); ++count) take_word(line);
  return count;
}

/// What the header of a PLY file says of one kind of element.
struct PlyElement {
  std::uint64_t count = 0;
  std::size_t properties = 0;
  std::size_t least_bytes = 0;
  bool starts_with_list = false;
};

/// Of a property, or of the length of a list.
std::size_t bytes_of_property(std::string_view line) {
  if (line.starts_with("list")) take_word(line);
  const std::string_view type = take_word(line);
  return type.ends_with("char") || type.ends_with('8')     ? 1
         : type.ends_with("short") || type.ends_with("16") ? 2
         : type == "double" || type.ends_with("64")        ? 8
                                                           : 4;
}

/// Assimp fills a short line with zeros, and loses a last one that has no end.
void tidy_ply_lines(std::string_view body, std::span<const PlyElement> elements, std::string& tidied) {
  for (const PlyElement& element : elements)
    for (std::uint64_t i = 0; i < element.count && element.properties > 0; ++i) {
      std::string_view line;
      while (!body.empty() && (line.empty() || line.starts_with("comment"))) line = take_line(body);
      std::string_view rest = line;
      const std::uint64_t listed =
          element.starts_with_list ? parse_number<std::uint32_t>(take_word(rest)).value_or(0) : 0;
      require(count_words(line) >= element.properties + listed,
              "it is cut short: it holds less than its header declares");
      tidied.append(line).append(1, '\n');
    }
}

Tidied tidy_ply(std::string_view file) {
  Tidied tidied{.type = ".ply"};
  std::vector<PlyElement> elements;
  bool is_text = false;
  const bool ends_with_both = file.find("\r\n") == file.find_first_of("\r\n");
  for (;;) {
    require(!file.empty(), "its header has no end_header, so it may be cut short");
    const std::string_view before = file;
    const std::string_view given = take_line(file);
    const std::string lower = ascii_lower(given);
    std::string_view line = lower;
    const std::string_view key = take_word(line);
    if (key == "end_header") {
      // After a header whose lines end with a lone CR, the data may start with the byte of an LF.
      if (!ends_with_both) file = before.substr(std::min(before.find_first_of("\r\n"), before.size() - 1) + 1);
      break;
    }
    if (key == "comment" && line.starts_with("texturefile")) tidied.bytes.append(given).append(1, '\n');
    if (key != "ply" && key != "format" && key != "element" && key != "property") continue;

    tidied.bytes += lower + '\n';
    is_text = is_text || (key == "format" && line.starts_with("ascii"));
    if (key == "element") {
      const std::string_view name = take_word(line);
      const std::optional<std::uint32_t> count = parse_number<std::uint32_t>(take_word(line));
      require(count.has_value(), "its element '{}' has no count", name);
      elements.push_back({count.value_or(0)});
      tidied.declares_faces = tidied.declares_faces || (count > 0U && (name == "face" || name == "tristrips"));
    }
    if (key == "property" && !elements.empty()) elements.back().least_bytes += bytes_of_property(line);
    // Some files declare a list at the end of a vertex, and never write it.
    if (key == "property" && !elements.empty() && (elements.back().properties == 0 || !line.starts_with("list")))
      elements.back().starts_with_list |= elements.back().properties++ == 0 && line.starts_with("list");
  }

  // Assimp drops an LF that comes straight after the header's last line end, be it the first byte of binary data.
  tidied.bytes += is_text ? "end_header\n" : "end_header\r\n";
  if (is_text) {
    tidy_ply_lines(file, elements, tidied.bytes);
    return tidied;
  }
  std::uint64_t least = 0;
  for (const PlyElement& element : elements) least += element.count * std::max<std::size_t>(element.least_bytes, 1);
  require(least <= file.size(), "it is cut short: it holds less than its header declares");
  tidied.bytes.append(file);
  return tidied;
}

}  // namespace

Tidied tidy_for_assimp(std::string file, std::string_view extension) {
  std::string_view text = file;
  std::string_view first = trimmed(text.substr(0, 256));
  const std::string word = ascii_lower(take_word(first));
  if (word == "ply") return tidy_ply(text.substr(text.find_first_of("pP")));

  const bool is_text = file.find('\0') == std::string::npos;
  if (is_text && (extension == ".stl" || word == "solid")) return tidy_text_stl(file);
  return extension == ".stl" ? tidy_binary_stl(std::move(file)) : Tidied{std::move(file)};
}

}  // namespace gimbal::render::detail
