#include "csv_rows.hpp"

#include <gimbal/support/fail.hpp>

#ifndef GIMBAL_HAS_CSV

void gimbal::cli::for_csv_rows(std::string_view /*text*/, char /*delimiter*/,
                               const std::function<bool(const CsvRow&)>& /*take*/) {
  fail(ErrorCode::unsupported, "this Gimbal was built without libcsv, so it reads no tables");
}

#else

#include <csv.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "cell_numbers.hpp"

namespace gimbal::cli {
namespace {

constexpr std::size_t most_columns = 1U << 16;

/// Gathers what libcsv calls back with, since nothing may be thrown through it.
struct Gathered {
  static void add_cell(void* bytes, std::size_t size, void* self) {
    auto& own = *static_cast<Gathered*>(self);
    own.open.cells.emplace_back(trimmed({static_cast<const char*>(bytes), size}));
  }

  static void end_row(int ending, void* self) {
    auto& own = *static_cast<Gathered*>(self);
    const bool after_return = std::exchange(own.last_ending, ending) == '\r';
    if (after_return && ending == '\n' && own.open.cells.empty()) return;

    CsvRow row = std::exchange(own.open, {own.open.number + 1, {}});
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) own.rows.push_back(std::move(row));
  }

  std::vector<CsvRow> rows;
  CsvRow open{1, {}};
  int last_ending = 0;
};

}  // namespace

void for_csv_rows(std::string_view text, char delimiter, const std::function<bool(const CsvRow&)>& take) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser, 1U << 20);

  Gathered gathered;
  for (bool last = false; !last;) {
    const std::string_view piece = text.substr(0, 1U << 14);
    text.remove_prefix(piece.size());
    last = piece.empty();
    const bool sound = last ? csv_fini(&parser, Gathered::add_cell, Gathered::end_row, &gathered) == 0
                            : csv_parse(&parser, piece.data(), piece.size(), Gathered::add_cell, Gathered::end_row,
                                        &gathered) == piece.size();

    if (!std::ranges::all_of(std::exchange(gathered.rows, {}), take)) return;
    if (gathered.open.cells.size() > most_columns)
      fail(ErrorCode::limit_exceeded, "row {} has more than {} columns, which is the limit", gathered.open.number,
           most_columns);
    if (!sound) {
      fail(ErrorCode::bad_file,
           "row {}, column {}: a quotation mark is not closed, or stands inside a cell without being doubled",
           gathered.open.number, gathered.open.cells.size() + 1);
    }
  }
}

}  // namespace gimbal::cli

#endif
