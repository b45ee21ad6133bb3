// Offers products to a back end that has a faster way of its own.
#include <gimbal/compute/detail/dense.hpp>
#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/rounding.hpp>

#include "product.hpp"

namespace gimbal::compute::detail {
namespace {

using hal::backend::GemmOverride;
using hal::backend::LargeGemmOverride;
using Views = std::array<hal::ByteView, 5>;

/// Whether it is worth a vendor's library.
bool is_large(const Product& product) {
  return static_cast<double>(product.c.size()) * static_cast<double>(product.a.columns()) >= 0x1p30;
}

/// Overrides know only the rectifiers.
bool is_gated(const GemmOptions& options) { return is_rectifier(options.activation) && options.slope_at; }

/// Empty if no override could take matrices with such strides.
std::optional<GemmOverride> description_of(const Product& product) {
  const auto& [c, a, b, options] = product;
  const Factor rows(a);
  const Factor columns(b.transposed());
  const auto by_rows = [](const MatrixView<float>& matrix) {
    return matrix.column_stride() == 1 || matrix.columns() == 1;
  };
  if (!rows.has_unit_stride() || !columns.has_unit_stride() || !by_rows(c) || !by_rows(options.slope_at.value_or(c)))
    return std::nullopt;

  const auto lines_of = [](const gemm_kernels::Lines& lines) {
    return GemmOverride::Lines{lines.count, lines.across, lines.along, lines.aligned};
  };
  const bool gated = is_gated(options);
  const Activation& activation = options.activation;
  const float slope = !is_rectifier(activation)                   ? 1
                      : activation.kind == Activation::Kind::relu ? 0
                                                                  : activation.parameter;
  return GemmOverride{.rows = lines_of(rows.lines),
                      .columns = lines_of(columns.lines),
                      .depth = narrow(a.columns()),
                      .c_stride = narrow(c.row_stride()),
                      .gate_stride = gated && options.slope_at ? narrow(options.slope_at->row_stride()) : 0,
                      .allow_tf32 = options.precision != Precision::fp32 ? 1U : 0U,
                      .alpha = options.alpha,
                      .beta = options.beta,
                      .slope = gated ? 1 : slope,
                      .gate_slope = gated ? slope : 1};
}

/// In the order of GemmOverride::View.
Views views_of(const Product& product) {
  const GemmOptions& options = product.options;
  return {product.a.view(), product.b.view(), product.c.view(),
          options.bias ? options.bias->view().bytes : hal::ByteView(),
          options.slope_at && is_gated(options) ? options.slope_at->view().bytes : hal::ByteView()};
}

template <class Description> bool is_known(const hal::Commands& commands, const Description& description) {
  return hal::detail::Internals::has_override(commands, Description::operation,
                                              std::as_bytes(std::span(&description, 1)));
}

template <class Description> bool offer(hal::Commands& commands, const Description& description, const Views& views) {
  const std::array<hal::detail::OverrideView, 5> used{
      {{views[0]}, {views[1]}, {views[2], hal::detail::Access::read_write}, {views[3]}, {views[4]}}};
  return hal::detail::Internals::try_override(commands, Description::operation,
                                              std::as_bytes(std::span(&description, 1)), used);
}

/// Rounds both factors first, into a layout that no override need guard the edges of.
bool offer_as_halves(hal::Commands& commands, const Product& product, LargeGemmOverride large) {
  const std::uint32_t depth = narrow(round_up(large.gemm.depth, LargeGemmOverride::half_tile));
  for (GemmOverride::Lines* lines : {&large.gemm.rows, &large.gemm.columns}) *lines = {lines->count, depth, 1, 1};
  large.gemm.depth = depth;
  large.halves = 1;

  const auto quads_for = [&](std::uint64_t lines) { return round_up(lines, LargeGemmOverride::half_tile) * depth / 4; };
  const std::uint64_t largest = quads_for(std::max(product.c.rows(), product.c.columns())) * sizeof(half4);
  if (largest > commands.device().info().limits.view_bytes || !is_known(commands, large)) return false;

  const auto rounded = [&](const MatrixView<float>& matrix) {
    const Factor factor(matrix);
    const auto halves = commands.scratch<half4>(quads_for(matrix.rows()), "halves");
    commands.dispatch(gemm_kernels::round_to_halves, quads_for(matrix.rows()), halves, factor.floats, factor.lines,
                      narrow(matrix.columns()), depth / 4);
    return halves.view().bytes;
  };
  Views views = views_of(product);
  views[GemmOverride::a] = rounded(product.a);
  views[GemmOverride::b] = rounded(product.b.transposed());
  return offer(commands, large, views);
}

bool offer_as_large(hal::Commands& commands, const Product& product, const GemmOverride& gemm) {
  const Views views = views_of(product);
  const bool aligned =
      gemm.c_stride % 4 == 0 && views[GemmOverride::c].offset % 16 == 0 && views[GemmOverride::bias].offset % 16 == 0;
  if (!is_large(product) || !aligned || views[GemmOverride::gate]) return false;

  const LargeGemmOverride large{gemm, product.options.bias ? 1U : 0U};
  if (product.options.precision == Precision::fp16 && offer_as_halves(commands, product, large)) return true;
  return gemm.rows.aligned != 0 && gemm.columns.aligned != 0 && offer(commands, large, views);
}

}  // namespace

bool may_be_overridden(const hal::Commands& commands, const Product& product) {
  const std::optional<GemmOverride> gemm = description_of(product);
  return gemm && (is_large(product) || is_known(commands, *gemm));
}

bool try_gemm_override(hal::Commands& commands, const Product& product) {
  const std::optional<GemmOverride> gemm = description_of(product);
  if (!gemm || !(offer_as_large(commands, product, *gemm) || offer(commands, *gemm, views_of(product)))) return false;
  if (!is_rectifier(product.options.activation))
    activate(commands, product.c, product.options.activation, product.options.slope_at);
  return true;
}

bool try_pair_override(hal::Commands& commands, const Product& first, const Product& second) {
  const Activation& activation = first.options.activation;
  const std::optional<GemmOverride> gemm = description_of(first);
  if (!gemm || (activation.kind != Activation::Kind::none && !is_rectifier(activation))) return false;

  Views both = views_of(first);
  const Views later = views_of(second);
  std::array<std::uint32_t, 5> hops{};
  for (std::size_t i = 0; i < both.size(); ++i) {
    const std::uint64_t apart = later[i].offset - both[i].offset;
    if (apart % sizeof(float4) != 0) return false;
    both[i].size += apart;
    hops[i] = narrow(apart / sizeof(float));
  }
  return offer(commands, hal::backend::GemmPairOverride{*gemm, hops[0], hops[1], hops[2], hops[3] + hops[4]}, both);
}

}  // namespace gimbal::compute::detail
