#pragma once

#include <gimbal/ml/data.hpp>

// CSV files, as spreadsheets and scripts save them.
namespace gimbal::cli {

/// What a network takes from a table.
struct TableColumns {
  std::vector<std::string> inputs;  ///< If empty, every named column that is no target.
  std::vector<std::string> targets;
  std::vector<std::string> classes;  ///< The values of the one target, if those are classes, in the outputs' order.
};

struct TableRequest {
  TableColumns columns;
  std::uint32_t most_classes = 0;  ///< If not 0, the target is a class even if it is a number.
  std::string decimal;             ///< "point" or "comma". If empty, the file must show which.
};

struct Table {
  TableColumns columns;
  ml::Samples samples;
};

/// Whether --data names a table, and not a folder of images.
bool is_table(const std::string& path);
/// The names in a flag's value, which is a row of CSV.
std::vector<std::string> column_names(const std::string& list);
/// Errors name the file, the row and the column.
Table read_table(const std::string& path, const TableRequest& request);

}  // namespace gimbal::cli
