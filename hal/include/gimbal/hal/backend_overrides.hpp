#pragma once

#include <cstdint>
#include <string_view>

// The operations that a back end may do its own way, as `Device::create_override` is given them. A description has
// no padding, since its bytes are its identity. An override must give the same bits each time it runs.
namespace gimbal::hal::backend {

/// With v = alpha * (a * b) + beta * c + bias, each element of `c` becomes `v < 0 ? v * slope : v`, times `gate_slope`
/// where `gate` is not positive. `c` is not read if `beta` is 0. Strides count floats, and no size is 0.
struct GemmOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "gemm";
  /// `bias`, one float for each column, and `gate`, shaped as `c`, may be null.
  enum View : std::uint8_t { a, b, c, bias, gate };

  /// A row of `a` or a column of `b`: `across` leads to the next one, and `along` to its next term. One of them is 1.
  struct Lines {
    std::uint32_t count = 0;
    std::uint32_t across = 0;
    std::uint32_t along = 0;
    std::uint32_t aligned = 0;  ///< Not 0 if the view and the larger stride are multiples of four floats.
  };

  Lines rows;
  Lines columns;
  std::uint32_t depth = 0;
  std::uint32_t c_stride = 0;  ///< Between rows. Within a row of `c` or `gate`, elements follow each other.
  std::uint32_t gate_stride = 0;
  std::uint32_t allow_tf32 = 0;
  float alpha = 1;
  float beta = 0;
  float slope = 1;
  float gate_slope = 1;
};

/// Two products of one form. Each view spans both, and the second's part lies that many floats after the first's.
struct GemmPairOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "gemm_pair";

  GemmOverride gemm;
  std::uint32_t a_hop = 0;
  std::uint32_t b_hop = 0;
  std::uint32_t c_hop = 0;
  std::uint32_t bias_or_gate_hop = 0;
};

/// A product that is worth a vendor's library. It has no gate, and every view and stride is aligned to 16 bytes.
struct LargeGemmOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "large_gemm";
  /// The inputs' copies in half precision are padded to multiples of this each way.
  static constexpr std::uint32_t half_tile = 128;

  GemmOverride gemm;
  std::uint32_t has_bias = 0;
  /// `a` and `b` hold halves, line after line, and their strides count those. Zeros pad the lines and the depth to
  /// multiples of `half_tile`.
  std::uint32_t halves = 0;
};

/// A product whose left side is the windows of some images: a row for each window, and a column for each channel of
/// each of its pixels. Images have the channels of a pixel together. The right side and the result have `columns`.
///
/// With a `span` of 0, the right side is filters, with biases in `bias_row`, and the slopes apply as in a GemmOverride.
/// Otherwise the left side is transposed and gains a last row of ones, the right has a row for each window, and each
/// `span` of windows makes a result of its own.
struct ConvolutionOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "convolution";
  /// `gate` may be null.
  enum View : std::uint8_t { images, right, results, gate };

  std::uint32_t channels = 0;
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint32_t sample_stride = 0;
  std::uint32_t size = 0;  ///< The side of a window.
  std::uint32_t stride = 0;
  std::int32_t padding = 0;  ///< The zeros above and to the left.
  std::uint32_t spread = 0;  ///< The images count as having their pixels this far apart, with zeros between.
  std::uint32_t across = 0;  ///< The windows in a row. The next two count those of a sample, and all.
  std::uint32_t per_sample = 0;
  std::uint32_t count = 0;

  std::uint32_t columns = 0;
  std::uint32_t right_stride = 0;
  std::uint32_t bias_row = 0;
  std::uint32_t span = 0;
  float slope = 1;
  float gate_slope = 1;
};

/// Sorts unsigned 32-bit keys in place, stably and ascending, by their low `bits` bits.
struct SortOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "sort";
  /// All are read and written. The spares are as long as the keys. `values` and `spare_values` may both be null.
  enum View : std::uint8_t { keys, values, spare_keys, spare_values, workspace };

  std::uint32_t count = 0;
  std::uint32_t bits = 32;
  std::uint32_t has_values = 0;
  std::uint32_t workspace_bytes = 0;  ///< A back end that needs more has no override for this description.
};

/// Running sums of 32-bit integers, which wrap.
struct ScanOverride {
  /// The name that `create_override` is given.
  static constexpr std::string_view operation = "scan";
  /// `from` is null for a scan of `to` in place.
  enum View : std::uint8_t { from, to, workspace };

  std::uint32_t count = 0;
  std::uint32_t inclusive = 0;
  std::uint32_t workspace_bytes = 0;  ///< A back end that needs more has no override for this description.
};

}  // namespace gimbal::hal::backend
