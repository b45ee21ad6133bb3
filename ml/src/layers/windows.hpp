#pragma once

#include <bit>

#include "built_in.hpp"

namespace gimbal::ml {

/// What the kernels multiply by, in place of dividing.
inline std::uint32_t reciprocal_of(std::uint32_t divisor) {
  return static_cast<std::uint32_t>((std::uint64_t{1} << (31 + std::bit_width(divisor - 1))) / divisor + 1);
}

/// How a convolution or a pooling slides over an image.
struct Sliding {
  static constexpr std::uint32_t largest = 4096;

  std::uint32_t size;
  std::uint32_t stride;
  std::uint32_t before;  ///< The padding above and to the left.
  std::uint32_t after;

  /// An image of one pixel for each window. Throws if there is none.
  SampleShape over(const SampleShape& input, std::uint32_t channels) const {
    need_image(input);
    need_setting(size >= 1 && size <= largest && stride >= 1 && stride <= largest && before <= largest,
                 "its size and stride must be from 1 to 4096, and its padding at most 4096");
    const SampleShape padded{input.channels, input.height + before + after, input.width + before + after};
    if (padded.height < size || padded.width < size)
      fail(ErrorCode::invalid_argument, "its window of {0}x{1}x{1} does not fit in the {2} that it gets",
           input.channels, size, input.text());
    return {channels, (padded.height - size) / stride + 1, (padded.width - size) / stride + 1};
  }

  /// Calls `visit(tap, pixel)` for the part of a window that lies inside the image. Both count row after row.
  template <class Visit>
  void for_taps(const SampleShape& input, std::size_t row, std::size_t column, const Visit& visit) const {
    for (std::size_t down = 0; down < size; ++down) {
      for (std::size_t across = 0; across < size; ++across) {
        const std::size_t y = row * stride + down - before;  // Wraps round, above the image.
        const std::size_t x = column * stride + across - before;
        if (y < input.height && x < input.width) visit(down * size + across, y * input.width + x);
      }
    }
  }
};

}  // namespace gimbal::ml
