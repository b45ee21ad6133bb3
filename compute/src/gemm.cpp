#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include "product.hpp"

namespace gimbal::compute {
namespace {

using detail::Factor;
using detail::narrow;
using detail::Product;
using gemm_kernels::Ending;
using Floats = MatrixView<float>;

void check_activation(const hal::Commands& commands, const Floats& c, Activation activation,
                      const std::optional<Floats>& slope_at) {
  detail::check_device("gemm", commands, c.region());
  if (activation.kind > Activation::Kind::elu || !(activation.parameter >= 0))
    throw Error(ErrorCode::invalid_argument, "gemm: the activation is unknown, or its parameter is negative");
  if (!slope_at) return;
  detail::check_device("gemm", commands, slope_at->region());
  detail::check_apart("gemm", c.region(), slope_at->region());
  if (slope_at->rows() != c.rows() || slope_at->columns() != c.columns()) {
    fail(ErrorCode::invalid_argument, "gemm: {} is not shaped as {}", describe(slope_at->region()),
         describe(c.region()));
  }
}

Ending ending_of(const Floats& c, const GemmOptions& options) {
  const std::optional<Floats>& gate = options.slope_at;
  return {narrow(c.row_stride()),
          narrow(c.column_stride()),
          gate ? narrow(gate->row_stride()) : 0,
          gate ? narrow(gate->column_stride()) : 0,
          options.alpha,
          options.beta,
          options.bias ? 1U : 0U,
          gate ? 1U : 0U,
          static_cast<std::uint32_t>(options.activation.kind),
          options.activation.parameter};
}

template <class V> hal::View<float> view_or_empty(const std::optional<V>& optional, const Floats& stand_in) {
  return optional ? optional->view() : stand_in.view().view(0, 0);
}

/// A chip that does not say how wide it is, is taken to be as wide as today's largest. One with few registers counts
/// units far smaller than a group, so it is taken to be a laptop's.
std::uint64_t units_of(const hal::DeviceInfo& info) {
  if (info.capabilities.few_registers) return 16;
  return info.compute_units != 0 ? info.compute_units : info.is_gpu() ? 128 : 2;
}

void multiply_portably(hal::Commands& commands, const Product& product) {
  const auto& [c, a, b, options] = product;
  const bool software = commands.device().info().kind == hal::DeviceKind::software;
  const std::uint64_t side = detail::square_side(commands.device().info(), c);
  const bool lean = commands.device().info().capabilities.few_registers;
  const auto& kernel = software      ? gemm_kernels::multiply_briefly
                       : side == 128 ? (lean ? gemm_kernels::multiply_128_lean : gemm_kernels::multiply_128)
                       : side == 64  ? gemm_kernels::multiply_64
                                     : gemm_kernels::multiply_32;
  const Factor rows(a);
  const Factor columns(b.transposed());
  commands.dispatch(kernel, detail::squares_in(c, side), rows.floats, rows.quads, columns.floats, columns.quads,
                    c.view(), view_or_empty(options.bias, c), view_or_empty(options.slope_at, c), rows.lines,
                    columns.lines, ending_of(c, options), narrow(a.columns()));
}

void multiply_in_spans(hal::Commands& commands, const Product& product, std::uint64_t most_spans) {
  const auto& [c, a, b, options] = product;
  const std::uint32_t span = narrow(round_up(divide_up(a.columns(), most_spans), 64));
  const std::uint32_t spans = narrow(divide_up(a.columns(), span));
  const auto products = commands.scratch<float>(spans * c.size(), "partial products");

  const Factor rows(a);
  const Factor columns(b.transposed());
  commands.dispatch(gemm_kernels::multiply_spans, {narrow(detail::squares_in(c, 32)), spans}, rows.floats, rows.quads,
                    columns.floats, columns.quads, products, rows.lines, columns.lines, narrow(a.columns()), span);
  commands.dispatch(gemm_kernels::add_spans, {narrow(c.columns()), narrow(c.rows())}, c.view(), products,
                    view_or_empty(options.bias, c), view_or_empty(options.slope_at, c), ending_of(c, options), spans);
}

}  // namespace

detail::Factor::Factor(const Floats& matrix) : floats(matrix.view()) {
  // The stride of a single row or column is free, so it is set to whatever allows vector loads.
  lines.count = narrow(matrix.rows());
  lines.along = matrix.columns() > 1 ? narrow(matrix.column_stride()) : 1;
  lines.across = matrix.rows() > 1 ? narrow(matrix.row_stride()) : lines.along == 1 ? 4 : 1;
  const std::uint32_t apart = lines.along == 1 ? lines.across : lines.along;
  lines.aligned = has_unit_stride() && apart % 4 == 0 && floats.bytes.offset % sizeof(float4) == 0 ? 1 : 0;
  quads = (lines.aligned != 0 ? floats : hal::View<float>{{floats.bytes.buffer, 0, 0}}).as<float4>();
}

void detail::check_product(const hal::Commands& commands, const Product& product) {
  const auto& [c, a, b, options] = product;
  check_activation(commands, c, options.activation, options.slope_at);
  if (a.columns() != b.rows() || c.rows() != a.rows() || c.columns() != b.columns()) {
    fail(ErrorCode::invalid_argument, "gemm: {} times {} does not give {}", describe(a.region()), describe(b.region()),
         describe(c.region()));
  }

  for (const detail::Region* input : {&a.region(), &b.region(), options.bias ? &options.bias->region() : &a.region()}) {
    detail::check_device("gemm", commands, *input);
    detail::check_apart("gemm", c.region(), *input);
  }

  if (options.bias && options.bias->size() != c.columns()) {
    fail(ErrorCode::invalid_argument, "gemm: {} is not one bias for each column of {}",
         describe(options.bias->region()), describe(c.region()));
  }
}

std::uint64_t detail::squares_in(const Floats& c, std::uint64_t side) {
  return divide_up(c.rows(), side) * divide_up(c.columns(), side);
}

std::uint64_t detail::square_side(const hal::DeviceInfo& info, const Floats& c) {
  // Larger squares load less for each sum, but must fill the chip and not be mostly empty.
  const auto suits = [&](std::uint64_t side) {
    return squares_in(c, side) * 4 >= units_of(info) * 3 && squares_in(c, side) * side * side <= 2 * c.size();
  };
  const bool lean = info.capabilities.few_registers;
  return info.kind == hal::DeviceKind::software ? 32 : suits(128) ? 128 : suits(64) && !lean ? 64 : 32;
}

std::uint64_t detail::spans_for(const hal::DeviceInfo& info, const Product& product) {
  const std::uint64_t squares = squares_in(product.c, 32);
  if (!info.is_gpu() || product.a.columns() < 1024 || 2 * squares > units_of(info)) return 1;
  return std::min(2 * units_of(info) / squares, product.a.columns() / 128);
}

void detail::activate(hal::Commands& commands, const Floats& values, Activation activation,
                      const std::optional<Floats>& slope_at) {
  check_activation(commands, values, activation, slope_at);
  if (activation.kind == Activation::Kind::none || values.size() == 0) return;
  commands.dispatch(gemm_kernels::activate, values.size(), values.view(), view_or_empty(slope_at, values),
                    ending_of(values, {.activation = activation, .slope_at = slope_at}), narrow(values.columns()));
}

void gemm(hal::Commands& commands, const Floats& c, const Floats& a, const Floats& b, const GemmOptions& options) {
  const Product product{c, a, b, options};
  check_product(commands, product);
  if (c.size() == 0) return;
  if (const std::uint64_t spans = spans_for(commands.device().info(), product); spans > 1)
    return multiply_in_spans(commands, product, spans);
  const std::uint64_t depth = a.columns();
  if (depth != 0 && try_gemm_override(commands, product)) return;

  // Where a driver cuts loops short, a long sum runs in parts. It may unroll nothing, so each term counts for many
  // turns.
  const std::uint64_t part = commands.device().info().limits.loop_iterations / 1024 * 64;
  GemmOptions last = options;
  std::uint64_t done = 0;
  for (; depth - done > part; done += part) {
    multiply_portably(
        commands,
        {c, a.slice_columns(done, part), b.slice_rows(done, part), {.alpha = options.alpha, .beta = last.beta}});
    last.beta = 1;
  }
  multiply_portably(commands, {c, a.slice_columns(done), b.slice_rows(done), last});
}

}  // namespace gimbal::compute
