#include <gimbal/compute/gemm.hpp>

#include "fixture.hpp"

namespace gimbal::compute {
namespace {

using Kind = Activation::Kind;

double activated(double x, Activation activation) {
  const double parameter = activation.parameter;
  return std::array{x,
                    std::max(x, 0.0),
                    x < 0 ? x * parameter : x,
                    std::tanh(x),
                    1 / (1 + std::exp(-x)),
                    x < 0 ? parameter * std::expm1(x) : x}
      .at(static_cast<std::size_t>(activation.kind));
}

class Gemm : public ComputeTest {
protected:
  struct Product {
    std::size_t m, n, k;
    unsigned transposes = 0;  ///< Bits for a, b and c.
    std::size_t margin = 0;   ///< Rows and columns round each matrix, which is then a block of a larger one.
    GemmOptions options;
    bool bias = false;
    bool backward = false;
  };

  struct Operand {
    MatrixView<float> whole;
    MatrixView<float> view;
    Floats values;
  };

  Operand operand(std::size_t rows, std::size_t columns, bool transposed, std::size_t margin) {
    if (transposed) std::swap(rows, columns);
    const std::size_t height = rows + 2 * margin;
    const std::size_t width = columns + 2 * margin;
    const MatrixView<float> whole = Matrix<float>(device, height, width, floats(height * width));
    const MatrixView<float> block = whole.block(margin, margin, rows, columns);
    const MatrixView<float> view = transposed ? block.transposed() : block;
    return {whole, view, view.read()};
  }

  testing::AssertionResult is_right(Product product) {
    const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
    const Operand a = operand(m, k, (product.transposes & 1) != 0, product.margin);
    const Operand b = operand(k, n, (product.transposes & 2) != 0, product.margin);
    const Operand c = operand(m, n, (product.transposes & 4) != 0, product.margin);
    const Floats before = c.whole.read();
    const Floats biases = product.bias ? floats(n) : Floats(n);
    GemmOptions& options = product.options;
    if (product.bias) options.bias.emplace(Array<float>(device, biases));
    const Floats inputs = floats(m * n, -2, 2);
    if (product.backward) {
      Floats outputs = inputs;
      for (float& value : outputs) value = static_cast<float>(activated(value, options.activation));
      options.slope_at.emplace(Matrix<float>(device, m, n, outputs));
    }
    run([&](hal::Commands& commands) { gemm(commands, c.view, a.view, b.view, options); });

    const auto expected = [&, n = n, k = k](std::size_t i) {
      double sum = 0;
      for (std::size_t term = 0; term < k; ++term)
        sum += double{a.values[i / n * k + term]} * b.values[term * n + i % n];
      sum = options.alpha * sum + options.beta * c.values[i] + biases[i % n];
      if (!product.backward) return activated(sum, options.activation);
      return sum * (activated(inputs[i] + 1e-7, options.activation) - activated(inputs[i] - 1e-7, options.activation)) /
             2e-7;
    };
    const double unit = options.precision != Precision::fp32 ? 1e-3 : 2e-6;
    testing::AssertionResult result = matches(c.view.read(), expected, unit * (4 + std::sqrt(k)));
    c.view.write(c.values);
    if (c.whole.read() != before) result = testing::AssertionFailure() << "it wrote outside c";
    return result << " for " << m << " x " << n << " x " << k << ", transposes " << product.transposes << ", margin "
                  << product.margin;
  }

  /// With the back end's overrides, and then without.
  void both_ways(const std::function<void()>& check) {
    check();
    device = open({.overrides = false});
    check();
  }
};

TEST_P(Gemm, AnyShapeAndLayout) {
  both_ways([&] {
    const std::array<std::size_t, 9> extents{0, 1, 2, 7, 31, 32, 36, 67, 131};
    for (unsigned i = 0; i < 24; ++i) {
      const auto pick = [&] { return extents[engine() % extents.size()]; };
      const Precision precision = i % 2 == 0 ? Precision::fp32 : Precision::tf32;
      EXPECT_TRUE(is_right(
          {pick(), pick(), pick(), i / 2 % 8, std::array<std::size_t, 3>{0, 1, 4}[i % 3], {.precision = precision}}));
    }
  });
}

TEST_P(Gemm, EveryTileSize) {
  // How large a product must be to get the larger tiles depends on the width of the chip.
  const bool gpu = device.info().is_gpu();
  for (const std::size_t side :
       gpu ? std::vector<std::size_t>{256, 500, 772, 1924} : std::vector<std::size_t>{100, 252}) {
    for (unsigned i = 0; i < 4; ++i) {
      const Precision precision = i < 2 ? Precision::fp32 : Precision::tf32;
      if (i == 0 || i == 2) device = open({.overrides = i == 2});
      if (i >= 2 && !gpu) break;
      EXPECT_TRUE(
          is_right({side, side, gpu && side < 600 ? 564U : 68U, i % 2 == 0 ? 1U : 2U, 0, {.precision = precision}}));
    }
  }
}

TEST_P(Gemm, ScalesBiasActivationsAndTheirSlopes) {
  both_ways([&] {
    for (const Kind kind : {Kind::none, Kind::relu, Kind::leaky_relu, Kind::tanh, Kind::sigmoid, Kind::elu}) {
      for (const Precision precision : {Precision::fp32, Precision::tf32}) {
        const GemmOptions options{.alpha = 0.5F, .beta = -2, .activation = {kind, 0.3F}, .precision = precision};
        EXPECT_TRUE(is_right({9, 35, 20, 2, 0, options, true})) << static_cast<int>(kind);
        EXPECT_TRUE(is_right({9, 35, 20, 0, 0, options, false, true})) << static_cast<int>(kind);
      }
    }
  });
}

TEST_P(Gemm, ASumLongerThanADriversLoopLimit) {
  both_ways([&] {
    EXPECT_TRUE(is_right({2, 3, 70001, 0, 0, {.beta = 1, .activation = {Kind::leaky_relu, 0.5F}}, true}));
  });
}

// The libraries and the matrix units take only products of a billion sums or more.
TEST_P(Gemm, LargeOnesInEachPrecision) {
  if (!device.info().is_gpu()) GTEST_SKIP() << "it needs a GPU";
  unsigned transposes = 0;
  for (const Precision precision : {Precision::fp32, Precision::tf32, Precision::fp16}) {
    EXPECT_TRUE(is_right({1100, 1028, 1004, transposes++ % 4, 4, {.alpha = 0.5F, .beta = 2, .precision = precision}}));
    EXPECT_TRUE(
        is_right({1028, 1100, 1004, transposes++ % 4, 0, {.activation = {Kind::relu}, .precision = precision}, true}));
  }
  EXPECT_TRUE(is_right({1101, 1028, 1003, 3, 0, {.precision = Precision::fp16}, true}));
}

TEST_P(Gemm, IgnoresNanInItsResultAndItsPadding) {
  both_ways([&] {
    const Matrix<float> a(device, 2, 4, Floats{1, 2, 3, NAN, 4, 5, 6, NAN});
    const Matrix<float> c(device, 2, 2, Floats(4, NAN));
    run([&](hal::Commands& commands) { gemm(commands, c, a.slice_columns(0, 3), a.slice_columns(0, 3).transposed()); });
    EXPECT_EQ(c.read(), (Floats{14, 32, 32, 77}));
  });
}

TEST_P(Gemm, GivesTheSameBitsEachTimeAndWithoutSubgroups) {
  const Floats values = floats(std::size_t{70} * 300);
  const auto square = [&] {
    const Matrix<float> a(device, 70, 300, values);
    const Matrix<float> c(device, 70, 70);
    run([&](hal::Commands& commands) { gemm(commands, c, a, a.transposed(), {.precision = Precision::tf32}); });
    return c.read();
  };
  const Floats first = square();
  EXPECT_EQ(square(), first);
  device = open({.subgroups = false});
  EXPECT_EQ(square(), first);
}

TEST_P(Gemm, RefusesWhatDoesNotFit) {
  use_small_buffers();
  const Matrix<float> a(device, 3, 4, "a");
  const Matrix<float> c(device, 3, 3, "c");
  const Matrix<float> split(device, 3, 1000, "split");
  const Matrix<float> foreign(open(), 3, 4, "foreign");
  hal::Commands commands = device.record();
  const auto refused = [&](const std::string& words, const std::function<void()>& action) {
    return fails_with(ErrorCode::invalid_argument, words, action);
  };
  EXPECT_TRUE(refused("does not give", [&] { gemm(commands, c, a, a); }));
  EXPECT_TRUE(refused("overlap", [&] { gemm(commands, c, c, c); }));
  EXPECT_TRUE(refused("one bias", [&] { gemm(commands, c, a, a.transposed(), {.bias = a.flat()}); }));
  EXPECT_TRUE(refused("is not shaped as", [&] { gemm(commands, c, a, a.transposed(), {.slope_at = a}); }));
  EXPECT_THROW(gemm(commands, c, a, foreign.transposed()), Error);
  EXPECT_THROW(gemm(commands, c, split, split.transposed()), Error);
}

GIMBAL_ON_COMPUTE_BACKENDS(Gemm);

}  // namespace
}  // namespace gimbal::compute
