#include "obj_text.hpp"

namespace gimbal::render::detail {
namespace {

/// Calls `visit(keyword, rest, number)` for each line, or run of lines that backslashes join.
template <class Visit> void for_each_statement(std::string_view text, Visit visit) {
  // DOS ended a file with the first of these, and some programs pad one with the second.
  text = text.substr(0, text.find_last_not_of(std::string_view("\x1a\0", 2)) + 1);
  require(text.find('\0') == std::string_view::npos, "it is not text, or is UTF-16 with no byte order mark");
  std::string joined;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    if (line.starts_with('#')) continue;
    if (line.ends_with('\\') && !text.empty()) {
      joined.append(line).back() = ' ';
      continue;
    }
    if (!joined.empty()) line = trimmed(joined.append(line));

    const std::string keyword = ascii_lower(take_word(line));
    if (!keyword.empty()) visit(keyword, line, number);
    joined.clear();
  }
}

std::string_view before_comment(std::string_view line) { return trimmed(line.substr(0, line.find('#'))); }

/// A name may hold a # too: 3ds Max writes "Material #25".
std::string_view name_in(std::string_view line) {
  for (std::size_t at = line.find('#', 1); at != std::string_view::npos; at = line.find('#', at + 1)) {
    const bool numbers = at + 1 < line.size() && line[at + 1] >= '0' && line[at + 1] <= '9';
    if ((line[at - 1] == ' ' || line[at - 1] == '\t') && !numbers) return trimmed(line.substr(0, at));
  }
  return line;
}

std::string as_one_word(std::string_view name) {
  std::string word(name.empty() ? unnamed_material : name);
  std::ranges::replace_if(
      word, [](char letter) { return letter == ' ' || letter == '\t'; }, '\x1f');
  return word;
}

bool is_made_of(std::string_view word, std::string_view others) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return std::ranges::any_of(word, is_digit) && std::ranges::all_of(word, [&](char letter) {
           return is_digit(letter) || others.find(letter) != std::string_view::npos;
         });
}

/// Appends numbers, with points for decimal commas. Returns how many came before any word that is none.
std::size_t append_numbers(std::string& text, std::string_view line) {
  std::size_t count = 0;
  for (line = before_comment(line); !line.empty(); ++count) {
    std::string_view word = take_word(line);
    if (word.ends_with(',')) word.remove_suffix(1);
    if (!is_made_of(word, "+-.,eE") || word.find_first_of(".,") != word.find_last_of(".,")) break;
    text.append(1, ' ').append(word);
    std::replace(text.end() - static_cast<std::ptrdiff_t>(word.size()), text.end(), ',', '.');
  }
  return count;
}

std::uint32_t append_corners(std::string& text, std::string_view line, std::size_t number) {
  std::uint32_t count = 0;
  for (line = before_comment(line); !line.empty(); ++count) {
    std::string_view word = take_word(line);
    require(is_made_of(word, "-/") && word[0] != '/', "line {} has '{}' for a corner", number, word);
    text.append(1, ' ').append(word.substr(0, word.find_last_not_of('/') + 1));
  }
  return count;
}

}  // namespace

PlainObj plain_obj(std::string_view text, Draft& draft) {
  PlainObj plain;
  std::string& out = plain.text;
  out.reserve(text.size());
  std::size_t last_short = 0, last = 0;

  for_each_statement(text, [&](const std::string& keyword, std::string_view rest, std::size_t number) {
    const std::size_t start = out.size();
    last = number;
    out += keyword;
    if (keyword == "v") {
      require(append_numbers(out, rest) >= 3, "the vertex on line {} is not finite, or not three numbers: '{}'", number,
              rest);
    } else if (keyword == "vn" || keyword == "vt") {
      append_numbers(out, rest);
      out += " 0 0 0";  // Exporters write "nan" where they have none.
    } else if (keyword == "f" || keyword == "l" || keyword == "p") {
      const std::uint32_t corners = append_corners(out, rest, number);
      if (keyword == "f" && corners >= 3) plain.face_sizes.push_back(corners);
      if (keyword == "f" && corners < 3) {
        out.resize(start);
        last_short = number;
      }
    } else if (keyword == "usemtl") {
      out += ' ' + *plain.materials.insert(as_one_word(name_in(rest))).first;
    } else if (keyword == "o" || keyword == "g") {
      out.append(1, ' ').append(name_in(rest));
    } else if (keyword == "s") {
      const std::string group = ascii_lower(before_comment(rest));
      out += ' ' + (group == "on" ? "1" : group);
    } else {
      out.resize(start);
      if (keyword == "mtllib") plain.libraries.emplace_back(name_in(rest));
      if (keyword == "curv" || keyword == "surf") draft.warn("its free-form curves and surfaces are left out");
    }
    out += '\n';
  });

  require(last_short == 0 || last_short != last, "its last face is not whole, so it is cut short");
  if (last_short != 0) draft.warn("faces of fewer than three corners are left out");
  return plain;
}

std::string plain_mtl(std::string_view text, Draft& draft) {
  constexpr auto numeric = std::to_array<std::string_view>({"Kd", "Ke", "Ns", "Pr", "Pm", "Tr", "d"});
  constexpr auto maps = std::to_array<std::string_view>({"map_Kd", "map_Ke", "map_d", "map_bump", "bump", "norm"});
  std::string out;
  const auto begin_material = [&](std::string_view name) {
    out += "newmtl " + as_one_word(name) + "\nKd -1 -1 -1\nPr -1\n";
  };

  for_each_statement(text, [&](const std::string& keyword, std::string_view rest, std::size_t) {
    if (keyword == "newmtl") return begin_material(name_in(rest));
    if (keyword == "map_pr" || keyword == "map_pm")
      draft.warn("the roughness and metalness maps of an MTL file are left out");
    const auto is_it = [&](std::string_view known) { return ascii_lower(known) == keyword; };
    const auto value = std::ranges::find_if(numeric, is_it);
    const auto map = std::ranges::find_if(maps, is_it);
    if (value == numeric.end() && map == maps.end()) return;
    if (out.empty()) begin_material("");

    if (map != maps.end()) {
      out.append(*map).append(1, ' ').append(name_in(rest)).append(1, '\n');
      return;
    }
    // One number stands for all three channels.
    std::string numbers;
    const std::size_t count = append_numbers(numbers, rest);
    if (count > 0)
      out.append(*value).append(count == 1 ? numbers + numbers + numbers : numbers).append(1, '\n');
    else
      draft.warn(fmt::format("'{} {}' in a material is left out", *value, rest));
  });
  return out;
}

}  // namespace gimbal::render::detail
