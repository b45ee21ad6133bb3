#include <gimbal/compute/detail/gemm_pair.hpp>
#include <gimbal/hal/backend_overrides.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include "gemm.kernel.hpp"
#include "storage.hpp"

namespace gimbal::compute {
namespace {

using detail::narrow;
using gemm_kernels::Ending;
using gemm_kernels::Lines;
using Floats = MatrixView<float>;

/// The rows of A, or of B transposed, as the kernel takes them.
struct Factor {
  explicit Factor(const Floats& matrix) : floats(matrix.view()) {
    // The stride of a single row or column is free, so it is set to whatever allows vector loads.
    lines.count = narrow(matrix.rows());
    lines.along = matrix.columns() > 1 ? narrow(matrix.column_stride()) : 1;
    lines.across = matrix.rows() > 1 ? narrow(matrix.row_stride()) : lines.along == 1 ? 4 : 1;
    const std::uint32_t apart = lines.along == 1 ? lines.across : lines.along;
    lines.aligned = has_unit_stride() && apart % 4 == 0 && floats.bytes.offset % sizeof(float4) == 0 ? 1 : 0;
    quads = (lines.aligned != 0 ? floats : hal::View<float>{{floats.bytes.buffer, 0, 0}}).as<float4>();
  }
  bool has_unit_stride() const { return lines.along == 1 || lines.across == 1; }
  hal::backend::GemmOverride::Lines for_override() const {
    return {lines.count, lines.across, lines.along, lines.aligned};
  }

  hal::View<float> floats;
  hal::View<float4> quads;
  Lines lines{};
};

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

void check_product(const hal::Commands& commands, const Floats& c, const Floats& a, const Floats& b,
                   const GemmOptions& options) {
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

/// Overrides know only the piecewise linear activations.
bool is_rectifier(const Activation& activation) {
  return activation.kind == Activation::Kind::relu || activation.kind == Activation::Kind::leaky_relu;
}

/// Empty if no override could take matrices with such strides.
std::optional<hal::backend::GemmOverride> override_for(const Floats& c, const Floats& a, const Floats& b,
                                                       const GemmOptions& options) {
  const Factor rows(a);
  const Factor columns(b.transposed());
  const auto by_rows = [](const Floats& matrix) { return matrix.column_stride() == 1 || matrix.columns() == 1; };
  if (!rows.has_unit_stride() || !columns.has_unit_stride() || !by_rows(c) || !by_rows(options.slope_at.value_or(c)))
    return std::nullopt;

  const bool fused = is_rectifier(options.activation);
  const bool gated = fused && options.slope_at;
  const float slope = !fused ? 1 : options.activation.kind == Activation::Kind::relu ? 0 : options.activation.parameter;
  return hal::backend::GemmOverride{.rows = rows.for_override(),
                                    .columns = columns.for_override(),
                                    .depth = narrow(a.columns()),
                                    .c_stride = narrow(c.row_stride()),
                                    .gate_stride = gated ? narrow(options.slope_at->row_stride()) : 0,
                                    .allow_tf32 = options.precision == Precision::tf32 ? 1U : 0U,
                                    .alpha = options.alpha,
                                    .beta = options.beta,
                                    .slope = gated ? 1 : slope,
                                    .gate_slope = gated ? slope : 1};
}

/// The views are those of A, B, C, the bias and the gate.
template <class Description>
bool try_override(hal::Commands& commands, const Description& description, const std::array<hal::View<float>, 5>& all,
                  const GemmOptions& options) {
  const bool gated = is_rectifier(options.activation) && options.slope_at;
  const std::array<hal::detail::OverrideView, 5> views{{{all[0]},
                                                        {all[1]},
                                                        {all[2], hal::detail::Access::read_write},
                                                        {options.bias ? all[3] : hal::View<float>()},
                                                        {gated ? all[4] : hal::View<float>()}}};
  return hal::detail::Internals::try_override(commands, Description::operation,
                                              std::as_bytes(std::span(&description, 1)), views);
}

bool try_gemm_override(hal::Commands& commands, const Floats& c, const Floats& a, const Floats& b,
                       const GemmOptions& options) {
  const std::optional<hal::backend::GemmOverride> description = override_for(c, a, b, options);
  if (!description ||
      !try_override(commands, *description,
                    {a, b, c, view_or_empty(options.bias, c), view_or_empty(options.slope_at, c)}, options))
    return false;
  if (!is_rectifier(options.activation)) detail::activate(commands, c, options.activation, options.slope_at);
  return true;
}

std::uint64_t squares_in(const Floats& c, std::uint64_t side) {
  return divide_up(c.rows(), side) * divide_up(c.columns(), side);
}

std::uint64_t square_side(const hal::DeviceInfo& info, const Floats& c) {
  // A chip that does not say how wide it is, is taken to be as wide as today's largest. One with few registers
  // counts units far smaller than a group, so it is taken to be a laptop's.
  const bool lean = info.capabilities.few_registers;
  const std::uint64_t units = lean ? 16 : info.compute_units != 0 ? info.compute_units : info.is_gpu() ? 128 : 2;
  // Larger squares load less for each sum, but must fill the chip and not be mostly empty.
  const auto suits = [&](std::uint64_t side) {
    return squares_in(c, side) * 4 >= units * 3 && squares_in(c, side) * side * side <= 2 * c.size();
  };
  return info.kind == hal::DeviceKind::software ? 32 : suits(128) ? 128 : suits(64) && !lean ? 64 : 32;
}

void multiply_portably(hal::Commands& commands, const Floats& c, const Floats& a, const Floats& b,
                       const GemmOptions& options) {
  const bool software = commands.device().info().kind == hal::DeviceKind::software;
  const std::uint64_t side = square_side(commands.device().info(), c);
  const bool lean = commands.device().info().capabilities.few_registers;
  const auto& kernel = software      ? gemm_kernels::multiply_briefly
                       : side == 128 ? (lean ? gemm_kernels::multiply_128_lean : gemm_kernels::multiply_128)
                       : side == 64  ? gemm_kernels::multiply_64
                                     : gemm_kernels::multiply_32;
  const Factor rows(a);
  const Factor columns(b.transposed());
  commands.dispatch(kernel, squares_in(c, side), rows.floats, rows.quads, columns.floats, columns.quads, c.view(),
                    view_or_empty(options.bias, c), view_or_empty(options.slope_at, c), rows.lines, columns.lines,
                    ending_of(c, options), narrow(a.columns()), uint4{});
}

/// One view over a matrix of each of two products, and how many floats the second lies after the first.
struct Twins {
  hal::View<float> view;
  std::uint32_t hop = 0;
};

/// Empty unless the two are of one form and buffer, in order, and aligned alike.
std::optional<Twins> twins_of(const detail::Region& first, const detail::Region& second) {
  detail::Region moved = first;
  moved.offset = second.offset;
  const hal::ByteView from = first.bytes();
  const hal::ByteView to = second.bytes();
  const std::uint64_t apart = to.offset - from.offset;
  if (moved != second || from.buffer != to.buffer || to.offset < from.offset || apart % sizeof(float4) != 0 ||
      apart + to.size > first.device().info().limits.view_bytes / 2)
    return std::nullopt;
  return Twins{{{from.buffer, from.offset, apart + to.size}}, narrow(apart / sizeof(float))};
}

/// The matrices of two products. `extra` is the bias or the gate.
struct TwinViews {
  Twins a, b, c, extra;
};

/// Empty unless one kernel could make both.
std::optional<TwinViews> twin_views(const detail::Product& first, const detail::Product& second) {
  const GemmOptions& options = first.options;
  const Ending ending = ending_of(first.c, options);
  const Ending second_ending = ending_of(second.c, second.options);
  const auto same = [&](auto... members) { return (... && (ending.*members == second_ending.*members)); };
  if (first.c.size() == 0 || first.a.size() == 0 || (options.bias && options.slope_at) ||
      options.precision != second.options.precision ||
      !same(&Ending::alpha, &Ending::beta, &Ending::has_bias, &Ending::has_gate, &Ending::kind, &Ending::parameter))
    return std::nullopt;

  const auto extra_of = [](const detail::Product& product) -> const detail::Region& {
    const GemmOptions& own = product.options;
    return own.bias ? own.bias->region() : own.slope_at ? own.slope_at->region() : product.a.region();
  };
  const auto a = twins_of(first.a.region(), second.a.region());
  const auto b = twins_of(first.b.region(), second.b.region());
  const auto c = twins_of(first.c.region(), second.c.region());
  const auto extra = twins_of(extra_of(first), extra_of(second));
  if (!a || !b || !c || !extra) return std::nullopt;

  const auto meets_c = [&](const Twins& input) {
    const hal::ByteView x = input.view, y = c->view;
    return x.buffer == y.buffer && x.offset < y.offset + y.size && y.offset < x.offset + x.size;
  };
  if (meets_c(*a) || meets_c(*b) || meets_c(*extra)) return std::nullopt;
  return TwinViews{*a, *b, *c, *extra};
}

bool try_pair_override(hal::Commands& commands, const detail::Product& first, const TwinViews& twins) {
  const auto& [a, b, c, extra] = twins;
  const Activation& activation = first.options.activation;
  const std::optional<hal::backend::GemmOverride> one = override_for(first.c, first.a, first.b, first.options);
  if (!one || (activation.kind != Activation::Kind::none && !is_rectifier(activation))) return false;
  return try_override(commands, hal::backend::GemmPairOverride{*one, a.hop, b.hop, c.hop, extra.hop},
                      {a.view, b.view, c.view, extra.view, extra.view}, first.options);
}

bool try_both_at_once(hal::Commands& commands, const detail::Product& first, const TwinViews& twins) {
  const hal::Device device = commands.device();
  const hal::DeviceInfo& info = device.info();
  if (!info.is_gpu() || square_side(info, first.c) != 32 || first.a.columns() > info.limits.loop_iterations / 16)
    return false;

  const auto& [a, b, c, extra] = twins;
  const Factor rows(first.a);
  const Factor columns(first.b.transposed());
  const auto quads = [](const Factor& factor, const Twins& both) {
    return factor.lines.aligned != 0 ? both.view.as<float4>() : factor.quads;
  };
  commands.dispatch(gemm_kernels::multiply_32_twice, 2 * squares_in(first.c, 32), a.view, quads(rows, a), b.view,
                    quads(columns, b), c.view, extra.view, extra.view, rows.lines, columns.lines,
                    ending_of(first.c, first.options), narrow(first.a.columns()),
                    uint4{a.hop, b.hop, c.hop, extra.hop});
  return true;
}

}  // namespace

void detail::gemm_pair(hal::Commands& commands, const Product& first, const Product& second) {
  for (const Product* each : {&first, &second}) check_product(commands, each->c, each->a, each->b, each->options);
  const std::optional<TwinViews> twins = twin_views(first, second);
  if (twins && try_pair_override(commands, first, *twins)) return;

  const bool overridden = first.c.size() != 0 && first.a.size() != 0 &&
                          try_gemm_override(commands, first.c, first.a, first.b, first.options);
  if (!overridden && twins && try_both_at_once(commands, first, *twins)) return;
  if (!overridden) gemm(commands, first.c, first.a, first.b, first.options);
  gemm(commands, second.c, second.a, second.b, second.options);
}

void detail::activate(hal::Commands& commands, const Floats& values, Activation activation,
                      const std::optional<Floats>& slope_at) {
  check_activation(commands, values, activation, slope_at);
  if (activation.kind == Activation::Kind::none || values.size() == 0) return;
  commands.dispatch(gemm_kernels::activate, values.size(), values.view(), view_or_empty(slope_at, values),
                    ending_of(values, {.activation = activation, .slope_at = slope_at}), narrow(values.columns()));
}

void gemm(hal::Commands& commands, const Floats& c, const Floats& a, const Floats& b, const GemmOptions& options) {
  check_product(commands, c, a, b, options);
  if (c.size() == 0) return;
  const std::uint64_t depth = a.columns();
  if (depth != 0 && try_gemm_override(commands, c, a, b, options)) return;

  // Where a driver cuts loops short, a long sum runs in parts. It may unroll nothing, so each term counts for many
  // turns.
  const std::uint64_t part = commands.device().info().limits.loop_iterations / 1024 * 64;
  GemmOptions last = options;
  std::uint64_t done = 0;
  for (; depth - done > part; done += part) {
    multiply_portably(commands, c, a.slice_columns(done, part), b.slice_rows(done, part),
                      {.alpha = options.alpha, .beta = last.beta});
    last.beta = 1;
  }
  multiply_portably(commands, c, a.slice_columns(done), b.slice_rows(done), last);
}

}  // namespace gimbal::compute
