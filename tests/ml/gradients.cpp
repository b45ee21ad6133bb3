// Every layer and loss against finite differences of a reference in double precision.
#include <gimbal/compute/reduce.hpp>

#include <numeric>

#include "reference.hpp"

namespace gimbal::ml {
namespace {

using RowLoss = std::function<double(const Reals& outputs, std::span<const float> targets)>;

RowLoss mean_of(const std::function<double(double)>& of_error) {
  return [=](const Reals& outputs, std::span<const float> targets) {
    double total = 0;
    for (std::size_t i = 0; i < outputs.size(); ++i) total += of_error(outputs[i] - targets[i]);
    return total / static_cast<double>(outputs.size());
  };
}

class Gradients : public test::OnDevice {
protected:
  std::size_t rows = 5;
  std::size_t most_checked = 1000;  // Of the values of each tensor.
  float weight_size = 1;

  void check(const Architecture& architecture, const Loss& loss = squared_error(),
             const RowLoss& row_loss = mean_of([](double error) { return error * error; }),
             std::vector<float> targets = {}) {
    SCOPED_TRACE(architecture.text());
    Model model = Model::random(architecture, 1);
    for (auto& [name, tensor] : model.tensors)
      tensor.values = seeded_floats(tensor.values.size(), name.size() + name[0], weight_size);
    const std::vector<float> inputs = seeded_floats(rows * architecture.inputs, 2, 1.5F);
    if (targets.empty()) targets = seeded_floats(rows * architecture.outputs(), 3);
    const std::size_t target_columns = targets.size() / rows;

    const Network network(device, model);
    const Pass pass(network, compute::Matrix<float>(device, rows, architecture.inputs, inputs));
    const compute::Matrix<float> device_targets(device, rows, target_columns, targets);
    const compute::Array<float> losses(device, rows);
    hal::Commands commands = device.record();
    pass.forward(commands);
    loss(commands, {pass.outputs(), device_targets, losses, pass.output_gradients()});
    pass.backward(commands, {.inputs = true});
    device.submit(commands);
    device.submit(commands);  // Gradients are replaced, not added up.

    RealTensors reals = in_double(model.tensors);
    Reals& x = reals["inputs"] = {inputs.begin(), inputs.end()};
    const auto row_losses = [&] {
      Reals all;
      for (std::size_t row = 0; row < rows; ++row) {
        const auto first = x.begin() + row * architecture.inputs;
        all.push_back(row_loss(reference_outputs(architecture, reals, {first, first + architecture.inputs}),
                               std::span(targets).subspan(row * target_columns, target_columns)));
      }
      return all;
    };
    EXPECT_TRUE(all_near(losses.read(), row_losses(), 2e-5));

    Tensors found = network.parameters().read(network.parameters().gradients());
    found["inputs"].values = pass.input_gradients().read();
    for (auto& [name, values] : reals) {
      Reals differences;
      std::vector<float> gradients;
      for (std::size_t i = values.size() - 1; i < values.size(); i -= values.size() / most_checked + 1) {
        double& value = values[i];
        gradients.push_back(found.at(name).values[i]);
        const auto total_at = [&](double moved) {
          const double original = std::exchange(value, moved);
          const Reals all = row_losses();
          value = original;
          return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(rows);
        };
        differences.push_back((total_at(value + 1e-6) - total_at(value - 1e-6)) / 2e-6);
      }
      EXPECT_TRUE(all_near(gradients, differences, 5e-5)) << name;
    }
  }
};

TEST_P(Gradients, OfEachLayerInEachPosition) {
  for (const Layer& layer :
       {relu(), leaky_relu(0.2F), tanh(), sigmoid(), elu(0.7F), layer_norm(), softmax(), swish(), Layer{}}) {
    check({3, {linear(7), layer, linear(2)}});
    check({3, {layer, linear(6), layer_norm(), layer, layer}});
  }
  check({2, {linear(45), layer_norm(), softmax()}});
}

// A GPU takes these through all their layers in one kernel.
TEST_P(Gradients, OfATallBatchThroughNarrowLayers) {
  rows = 1061;
  most_checked = 3;
  weight_size = 0.3F;
  check({3, {linear(64), tanh(), linear(18), elu(0.7F), linear(5), linear(1)}});
  check({61, {linear(7), sigmoid(), linear(38)}});
}

TEST_P(Gradients, OfEachLoss) {
  const Architecture architecture = mlp(3, {6}, 37, tanh());
  check(architecture, huber(0.5F),
        mean_of([](double e) { return std::abs(e) < 0.5 ? e * e / 2 : (std::abs(e) - 0.25) / 2; }));
  check(architecture,
        elementwise_loss([](const Formula& y, const Formula& t) { return log(1 + (y - t) * (y - t)); },
                         [](const Formula& y, const Formula& t) { return 2 * (y - t) / (1 + (y - t) * (y - t)); }),
        mean_of([](double error) { return std::log1p(error * error); }));
  const auto log_loss = [](const Reals& logits, std::span<const float> label) {
    double total = 0;
    for (const double logit : logits) total += std::exp(logit);
    return std::log(total) - logits.at(static_cast<std::size_t>(label[0]));
  };
  check(architecture, cross_entropy(), log_loss, {0, 36, 5, 5, 32});
}

// Dropout is linear for one mask, so its differences are exact: the gradient of the outputs' sum is the output for
// ones.
TEST_P(Gradients, OfDropoutUseTheMaskOfTheirForwardPass) {
  const Network network(device, Model::random({50, {dropout(0.25F)}}, 1));
  const compute::Matrix<float> ones(device, 80, 50, std::vector<float>(4000, 1));
  const Pass pass(network, ones, {.seed = 9});
  hal::Commands commands = device.record();
  pass.forward(commands);
  compute::assign(commands, pass.output_gradients(), 1.0F);
  pass.backward(commands, {.inputs = true});

  std::vector<float> last;
  for (int run = 0; run < 3; ++run) {
    device.submit(commands);
    const std::vector<float> mask = pass.outputs().read();
    EXPECT_EQ(pass.input_gradients().read(), mask);
    EXPECT_NEAR(std::ranges::count(mask, 0.0F), 1000, 110);  // Four standard deviations.
    EXPECT_NEAR(std::ranges::max(mask), 1 / 0.75, 1e-6);
    EXPECT_NE(std::exchange(last, mask), mask);
  }
  EXPECT_EQ(network.predict(ones), ones.read());
}

TEST_P(Gradients, ByTheInputsAloneLeaveTheNetworksAsTheyWere) {
  const Network network(device, Model::random(mlp(3, {4}, 1), 1));
  const Pass pass(network, compute::Matrix<float>(device, 2, 3, seeded_floats(6, 1)));
  hal::Commands commands = device.record();
  pass.forward(commands);
  compute::assign(commands, pass.output_gradients(), 1.0F);
  pass.backward(commands, {.parameters = false, .inputs = true});
  device.submit(commands);
  EXPECT_GT(compute::max(abs(pass.input_gradients())), 0);
  EXPECT_EQ(compute::max(abs(network.parameters().gradients())), 0);
}

GIMBAL_ON_COMPUTE_BACKENDS(Gradients);

TEST(Predictor, MatchesTheReference) {
  const Architecture architecture{5,
                                  {linear(33), layer_norm(), elu(), dropout(), linear(9), swish(), relu(), linear(8),
                                   leaky_relu(), tanh(), sigmoid(), linear(5), softmax()}};
  const Model model = Model::random(architecture, 4);
  Predictor predict(model);
  const std::vector<float> inputs = seeded_floats(5, 1);
  const Reals once = reference_outputs(architecture, in_double(model.tensors), {inputs.begin(), inputs.end()});
  EXPECT_TRUE(all_near(predict(inputs), once, 1e-6));
  EXPECT_TRUE(
      all_near(predict(predict(inputs)), reference_outputs(architecture, in_double(model.tensors), once), 1e-6));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "takes 5 inputs, not 2", [&] {
    predict(std::array{1.0F, 2.0F});
  }));
}

}  // namespace
}  // namespace gimbal::ml
