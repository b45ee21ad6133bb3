#pragma once

#include <string_view>
#include <utility>

namespace gimbal::kit {

/// How tightly one of C's binary operators binds, from 1 for || to 10 for *. It is 0 for any other text.
inline int binary_precedence(std::string_view symbol) {
  constexpr std::pair<std::string_view, int> levels[]{{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                                                      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                                                      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [text, level] : levels)
    if (text == symbol) return level;
  return 0;
}

}  // namespace gimbal::kit
