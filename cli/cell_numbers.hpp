#pragma once

#include <optional>
#include <string_view>

// Numbers as spreadsheets write them.
namespace gimbal::cli {

/// Without the spaces around it, no-break ones too.
std::string_view trimmed(std::string_view text);

/// `mark` is the decimal point or comma. The other, a space or an apostrophe may group thousands, and a percentage is
/// in hundredths. Empty for anything else, and for what no float holds.
std::optional<float> cell_number(std::string_view text, char mark);
/// 1 for TRUE and 0 for FALSE, in any case.
std::optional<float> cell_truth(std::string_view text);

}  // namespace gimbal::cli
