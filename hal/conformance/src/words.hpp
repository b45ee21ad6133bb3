#pragma once

#include <random>

#include "basics.kernel.hpp"
#include "harness.hpp"

namespace gimbal::conformance {

using Words = std::vector<std::uint32_t>;

inline Words random_words(std::size_t count, std::uint32_t seed) {
  std::mt19937 random(seed);
  Words words(count);
  for (std::uint32_t& word : words) word = random();
  return words;
}

}  // namespace gimbal::conformance
