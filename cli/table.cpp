#include "table.hpp"

#include <fmt/ranges.h>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/paths.hpp>

#include <algorithm>
#include <unordered_map>

#include "cell_numbers.hpp"
#include "csv_rows.hpp"
#include "output.hpp"

namespace gimbal::cli {
namespace {

using Names = std::vector<std::string>;

constexpr std::uint64_t largest_table = (std::uint64_t{1} << 31) - 1;
constexpr std::uint32_t most_classes = 256;

/// As a file's metadata will hold it, with a mark for each byte that is not UTF-8.
std::string as_stored(const std::string& name) {
  return detail::Json::parse(detail::json_text(name)).get<std::string>();
}

struct Header {
  char delimiter = ',';
  CsvRow row;
};

/// The first row that names the targets, which settles the delimiter too and passes over any titles.
Header find_header(std::string_view text, const Names& targets) {
  constexpr std::uint64_t most_rows_above = 100;
  Header widest;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::optional<CsvRow> found;
    const auto look = [&](CsvRow row) {
      std::ranges::transform(row.cells, row.cells.begin(), as_stored);
      const auto is_there = [&](const std::string& name) { return std::ranges::count(row.cells, name) != 0; };
      if (row.cells.size() > 1 && !targets.empty() && std::ranges::all_of(targets, is_there)) found = row;
      if (row.cells.size() > widest.row.cells.size() && !cell_number(row.cells.back(), '.')) widest = {delimiter, row};
      return !found && row.number < most_rows_above;
    };

    try {
      for_csv_rows(text, delimiter, look);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::unsupported) throw;  // Else the quotes are wrong for this delimiter.
    }
    if (found) return {delimiter, *found};
  }

  const std::string known = widest.row.cells.size() < 2
                                ? "it needs a row that names two or more columns"
                                : fmt::format("row {} has {:.1000}", widest.row.number,
                                              fmt::format("'{}'", fmt::join(widest.row.cells, "', '")));
  if (targets.empty()) fail(ErrorCode::invalid_argument, "give --targets, the columns to predict; {}", known);
  fail(ErrorCode::bad_file, "no row names the columns '{}'; {}", fmt::join(targets, "', '"), known);
}

class TableReader {
public:
  TableReader(std::string_view text, const TableRequest& request)
      : text_(text), request_(request), header_(find_header(text, request.columns.targets)) {
    table_.columns = request.columns;
    choose_columns();
    mark_ = request.decimal.empty() ? find_mark() : request.decimal == "comma" ? ',' : '.';
  }

  Table read() && {
    table_.samples = {static_cast<std::uint32_t>(inputs_.size()), static_cast<std::uint32_t>(targets_.size()), {}, {}};
    for_rows([&](const CsvRow& row) {
      add(row);
      return true;
    });

    if (table_.samples.inputs.empty())
      fail(ErrorCode::bad_file, "it has no rows below the names in row {}", header_.row.number);
    if (by_class_ && request_.columns.classes.empty()) sort_classes();
    return std::move(table_);
  }

private:
  void for_rows(const std::function<bool(const CsvRow&)>& take) const {
    for_csv_rows(text_, header_.delimiter,
                 [&](const CsvRow& row) { return row.number <= header_.row.number || take(row); });
  }

  static std::string_view cell(const CsvRow& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : std::string_view();
  }

  [[noreturn]] void refuse(const CsvRow& row, std::size_t column, std::string_view why) const {
    fail(ErrorCode::bad_file, "row {}, column {} ({:.100}): {}", row.number, column + 1, cell(header_.row, column),
         why);
  }

  void choose_columns() {
    const Names& names = header_.row.cells;
    std::multimap<std::string_view, std::size_t> places;
    for (std::size_t column = 0; column < names.size(); ++column) places.emplace(names[column], column);
    const auto place_of = [&](const std::string& name) {
      const auto [first, end] = places.equal_range(name);
      if (first == end) fail(ErrorCode::bad_file, "row {} names no column '{:.100}'", header_.row.number, name);
      if (std::next(first) != end)
        refuse(header_.row, std::next(first)->second, fmt::format("column {} has that name too", first->second + 1));
      return first->second;
    };
    std::ranges::transform(table_.columns.targets, std::back_inserter(targets_), place_of);

    // A column with no name is a margin, or the row numbers that pandas and R write.
    if (table_.columns.inputs.empty()) {
      std::ranges::copy_if(names, std::back_inserter(table_.columns.inputs), [&](const std::string& name) {
        return !name.empty() && std::ranges::count(table_.columns.targets, name) == 0;
      });
    }
    std::ranges::transform(table_.columns.inputs, std::back_inserter(inputs_), place_of);

    if (inputs_.empty()) fail(ErrorCode::bad_file, "row {} names no column but the targets", header_.row.number);
    for (const std::size_t column : targets_)
      if (std::ranges::count(inputs_, column) != 0)
        refuse(header_.row, column, "it cannot be both an input and a target");
  }

  /// The first number that only one decimal mark can explain settles it for the file.
  char find_mark() const {
    std::vector<std::size_t> used = inputs_;
    used.insert(used.end(), targets_.begin(), targets_.end());
    std::optional<char> mark;
    std::optional<std::pair<CsvRow, std::size_t>> doubt;
    for_rows([&](const CsvRow& row) {
      for (const std::size_t column : used) {
        const std::string_view text = cell(row, column);
        if (mark || text.find_first_of(".,") == std::string_view::npos) continue;
        const std::optional<float> by_point = cell_number(text, '.');
        const std::optional<float> by_comma = cell_number(text, ',');
        if (by_point.has_value() != by_comma.has_value()) mark = by_point ? '.' : ',';
        const bool plain = header_.delimiter == ',' && text.find(',') == std::string_view::npos;
        if (by_point != by_comma && !plain && !doubt) doubt = {row, column};
      }
      return !mark;
    });

    if (mark || !doubt) return mark.value_or('.');
    refuse(doubt->first, doubt->second,
           fmt::format("'{}' could have decimals or thousands; give --decimal point or --decimal comma",
                       cell(doubt->first, doubt->second)));
  }

  float number(const CsvRow& row, std::size_t column, std::string_view advice) const {
    const std::string_view text = cell(row, column);
    if (const std::optional<float> value = cell_number(text, mark_)) return *value;
    if (const std::optional<float> value = cell_truth(text)) return *value;

    if (text.empty()) refuse(row, column, "the cell is empty");
    const bool other_mark = cell_number(text, mark_ == '.' ? ',' : '.').has_value();
    refuse(row, column,
           other_mark ? fmt::format("'{:.100}' does not have the decimal '{}' of the rest", text, mark_)
                      : fmt::format("'{:.100}' is not a finite number{}", text, advice));
  }

  void add(const CsvRow& row) {
    if (row.cells.size() > header_.row.cells.size())
      refuse(row, row.cells.size() - 1,
             fmt::format("row {} names only {} columns", header_.row.number, header_.row.cells.size()));

    if (table_.samples.inputs.empty()) begin(row);
    for (const std::size_t column : inputs_)
      table_.samples.inputs.push_back(number(row, column, "; to leave the column out, give --inputs"));
    for (const std::size_t column : targets_)
      table_.samples.targets.push_back(by_class_ ? class_of(row, column) : number(row, column, ""));
  }

  void begin(const CsvRow& row) {
    for (const std::string& name : request_.columns.classes) class_places_.emplace(name, class_places_.size());
    const bool stated = request_.most_classes != 0 || !class_places_.empty();
    if (stated && targets_.size() != 1)
      fail(ErrorCode::invalid_argument, "classes need one target, not {}", targets_.size());
    by_class_ = stated || (targets_.size() == 1 && !cell_number(cell(row, targets_.front()), mark_));

    for (std::size_t column = 0; column < row.cells.size() && request_.columns.inputs.empty(); ++column)
      if (header_.row.cells[column].empty() && !row.cells[column].empty())
        tell(fmt::format("Column {} has no name, and is left out", column + 1));
    first_row_ = row;
  }

  /// Numbers are classes by their values, however they are written.
  float class_of(const CsvRow& row, std::size_t column) {
    std::string name(cell(row, column));
    if (name.empty()) refuse(row, column, "the cell is empty");
    if (const std::optional<float> value = cell_number(name, mark_)) {
      if (request_.most_classes == 0 && request_.columns.classes.empty()) {
        refuse(first_row_, column,
               fmt::format("'{:.100}' is not a number, as that in row {} is; if they are all classes, give --classes",
                           cell(first_row_, column), row.number));
      }
      name = fmt::to_string(*value);
    }

    const auto [place, is_new] = class_places_.try_emplace(name, class_places_.size());
    if (!is_new) return static_cast<float>(place->second);
    if (!request_.columns.classes.empty())
      refuse(row, column, fmt::format("'{:.100}' is not one of the network's classes", name));
    if (name != as_stored(name)) refuse(row, column, "the class is not UTF-8 text; save the file as CSV UTF-8");
    if (const std::uint32_t most = request_.most_classes != 0 ? request_.most_classes : most_classes;
        class_places_.size() > most)
      refuse(row, column,
             fmt::format("'{:.100}' makes more than {} classes; to fit real values, give no --classes", name, most));
    table_.columns.classes.push_back(name);
    return static_cast<float>(place->second);
  }

  /// So that the order of the rows does not matter: numbers by size, then words.
  void sort_classes() {
    Names& classes = table_.columns.classes;
    if (classes.size() < 2) refuse(first_row_, targets_.front(), "every row has this one class");
    std::ranges::sort(classes, {}, [](const std::string& name) {
      return std::pair(cell_number(name, '.').value_or(INFINITY), name);
    });

    std::vector<float> sorted(classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i) sorted[class_places_.at(classes[i])] = static_cast<float>(i);
    for (float& target : table_.samples.targets) target = sorted[static_cast<std::size_t>(target)];
  }

  std::string_view text_;
  const TableRequest& request_;
  Header header_;
  Table table_;
  std::vector<std::size_t> inputs_;
  std::vector<std::size_t> targets_;
  char mark_ = '.';
  bool by_class_ = false;
  CsvRow first_row_;
  std::unordered_map<std::string, std::size_t> class_places_;
};

}  // namespace

bool is_table(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(utf8_path(path), error) ||
         (path.ends_with(".csv") && !detail::file_exists(path));
}

std::vector<std::string> column_names(const std::string& list) {
  Names names;
  for_csv_rows(list, ',', [&](const CsvRow& row) {
    std::ranges::transform(row.cells, std::back_inserter(names), as_stored);
    return true;
  });
  return names;
}

Table read_table(const std::string& path, const TableRequest& request) {
  const std::vector<std::byte> bytes = detail::read_file(path, largest_table);
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.substr(0, 4096).find('\0') != std::string_view::npos)
    fail(ErrorCode::bad_file, "{} is not UTF-8 text, so it is no table; from a spreadsheet, save it as CSV UTF-8",
         path);

  try {
    return TableReader(text, request).read();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

}  // namespace gimbal::cli
