#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gimbal::cli {

struct CsvRow {
  std::uint64_t number = 0;  ///< As a spreadsheet counts, from 1.
  std::vector<std::string> cells;
};

/// Calls `take` for each row that is not blank, until it returns false. Cells come without spaces around them. Throws,
/// with the row and column, where quotes are wrong.
void for_csv_rows(std::string_view text, char delimiter, const std::function<bool(const CsvRow&)>& take);

}  // namespace gimbal::cli
