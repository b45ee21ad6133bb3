// Every layer against PyTorch, and against finite differences at odd shapes.
#include <numeric>

#include "batch_reference.hpp"
#include "torch_cases.hpp"

namespace gimbal::ml {
namespace {

class Layers : public test::OnDevice {
protected:
  struct Outcome {
    std::vector<float> outputs;
    Tensors gradients;  ///< With those of the inputs, as "inputs".
  };

  static Outcome run(const Network& network, const std::vector<float>& inputs,
                     const std::vector<float>& output_gradients) {
    const hal::Device& device = network.device();
    const std::uint64_t columns = network.architecture().inputs;
    const Pass pass(network, compute::Matrix<float>(device, inputs.size() / columns, columns, inputs));
    pass.output_gradients().write(output_gradients);
    hal::Commands commands = device.record();
    pass.forward(commands);
    pass.backward(commands, {.inputs = true});
    device.submit(commands);

    Outcome outcome{pass.outputs().read(), network.parameters().read(network.parameters().gradients())};
    outcome.gradients["inputs"].values = pass.input_gradients().read();
    return outcome;
  }

  /// The loss is a random weighting of the outputs. Each tensor is moved along a few random directions, and so every
  /// one of its gradients counts.
  void check_differences(const std::string& text, int rows) {
    SCOPED_TRACE(text);
    const Architecture architecture = Architecture::parse(text);
    Model model = Model::random(architecture, 3);
    for (auto& [name, tensor] : model.tensors) {
      const std::vector<float> noise = seeded_floats(tensor.values.size(), 4, tensor.shape.size() == 1 ? 0.2F : 0);
      std::ranges::transform(tensor.values, noise, tensor.values.begin(), std::plus());
    }
    const std::vector<float> inputs = seeded_floats(std::size_t{architecture.inputs} * rows, 5, 2);
    const std::vector<float> weighting = seeded_floats(std::size_t{architecture.outputs()} * rows, 6);
    const Outcome found = run(Network(device, model), inputs, weighting);

    RealTensors reals = in_double(model.tensors);
    reals["inputs"] = {inputs.begin(), inputs.end()};
    const auto outputs = [&] {
      const SampleShape shape = architecture.input_shape();
      RealBatch batch(rows, static_cast<int>(shape.channels), std::max<int>(static_cast<int>(shape.height), 1),
                      std::max<int>(static_cast<int>(shape.width), 1));
      batch.values = reals.at("inputs");
      return reference_batch(architecture.layers, reals, "", batch).values;
    };
    EXPECT_TRUE(all_near(found.outputs, outputs(), 5e-5));

    for (const auto& [name, gradient] : found.gradients) {
      Reals& values = reals.at(name);
      const Reals original = values;
      for (const unsigned seed : {7, 8}) {
        const std::vector<float> direction = seeded_floats(values.size(), seed);
        const auto loss_at = [&](double step) {
          for (std::size_t i = 0; i < values.size(); ++i) values[i] = original[i] + step * direction[i];
          return std::inner_product(weighting.begin(), weighting.end(), outputs().begin(), 0.0);
        };
        const double slope = std::inner_product(direction.begin(), direction.end(), gradient.values.begin(), 0.0);
        const double size =
            std::sqrt(std::inner_product(gradient.values.begin(), gradient.values.end(), gradient.values.begin(), 1.0));
        EXPECT_NEAR(slope, (loss_at(1e-8) - loss_at(-1e-8)) / 2e-8, 2e-4 * size) << name;
      }
      values = original;
    }
  }
};

TEST_P(Layers, GivePyTorchsOutputsAndGradients) {
  ASSERT_GE(torch_cases().metadata.size(), 24);
  for (const auto& [name, text] : torch_cases().metadata) {
    SCOPED_TRACE(text);
    const TorchCase torch{name};
    const Network network(device, torch.model());
    const std::vector<float>& inputs = torch.values("inputs");
    EXPECT_TRUE(all_near(network.predict(compute::Matrix<float>(device, 4, inputs.size() / 4, inputs)),
                         torch.values("predicted"), 2e-5));

    const Outcome found = run(network, inputs, torch.values("output_gradients"));
    EXPECT_TRUE(all_near(found.outputs, torch.values("outputs"), 2e-5));
    for (const auto& [key, gradient] : found.gradients)
      EXPECT_TRUE(
          all_near(gradient.values, torch.values(key == "inputs" ? "input_gradients" : "gradients." + key), 5e-5))
          << key;
    for (const auto& [key, kept] : network.statistics().read(network.statistics().values()))
      EXPECT_TRUE(all_near(kept.values, torch.values("after." + key), 2e-5)) << key;
  }
}

TEST_P(Layers, FlatOnesMatchFiniteDifferences) {
  for (const std::string layer :
       {"gelu", "gelu_tanh", "silu", "prelu", "prelu:37", "rms_norm", "batch_norm,relu", "standardize", "unstandardize",
        "residual(relu,residual(linear:37,tanh)|layer_norm)"}) {
    check_differences("37," + layer + ",linear:3", 9);
    check_differences("5,linear:37," + layer, 67);
  }
}

TEST_P(Layers, ImageOnesMatchFiniteDifferencesAtSeededShapes) {
  std::mt19937 engine(1);
  const auto draw = [&](unsigned least, unsigned most) {
    return std::to_string(least + engine() % (most - least + 1));
  };
  const auto pick = [&](const std::vector<std::string>& choices) { return choices[engine() % choices.size()]; };
  const std::vector<std::string> channels{"1", "3", "4", "7", "12"};
  const std::vector<std::string> between{"relu",       "leaky_relu:0.3",  "tanh", "prelu",
                                         "batch_norm", "batch_norm,relu", "gelu"};
  for (int round = 0; round < 12; ++round) {
    std::string text;
    for (const std::string& part :
         {pick(channels), "x" + draw(7, 13), "x" + draw(7, 13), ",conv:" + pick(channels), ":" + draw(1, 5),
          ":" + draw(1, 2), pick({"", ":1", ":3"}), "," + pick(between),
          pick({",max_pool:2", ",max_pool:3:2:1", ",avg_pool:2:1", ",avg_pool:3:3:1", ",max_pool:1:2", ""}),
          ",conv:" + pick(channels), pick({":1", ":2", ":3:3"}),
          pick({",flatten", ",global_avg_pool", ",residual(batch_norm,silu)"})})
      text += part;
    check_differences(text, 3 + round % 3);
  }
}

// These span several tiles each way. The last is deeper than a software driver's loops may run.
TEST_P(Layers, LargeConvolutionsMatchFiniteDifferences) {
  check_differences("36x9x7,conv:64:3,relu,conv:68:2:2,batch_norm", 5);
  check_differences("1x28x28,conv:32:3,leaky_relu,max_pool:2,prelu:32", 7);
  check_differences("260x3x3,conv:5:3", 2);
}

GIMBAL_ON_COMPUTE_BACKENDS(Layers);

TEST(Predictor, GivesPyTorchsOutputs) {
  for (const auto& [name, text] : torch_cases().metadata)
    EXPECT_TRUE(TorchCase{name}.is_predicted_by(TorchCase{name}.model())) << text;
}

TEST(Predictor, KeepsWhatNestedBlocksStillNeed) {
  const Architecture architecture = Architecture::parse(
      "5,residual(identity),residual(linear:7,residual(tanh,residual(dropout|linear:7))|residual(silu,linear:5),linear:"
      "7)");
  const Model model = Model::random(architecture, 1);
  const std::vector<float> inputs = seeded_floats(5, 1);
  RealBatch batch(1, 5, 1, 1);
  batch.values.assign(inputs.begin(), inputs.end());
  EXPECT_TRUE(all_near(Predictor(model)(inputs),
                       reference_batch(architecture.layers, in_double(model.tensors), "", batch).values, 1e-6));
}

testing::AssertionResult is_refused(const std::string& text, const std::string& words,
                                    ErrorCode code = ErrorCode::invalid_argument) {
  return fails_with(code, words, [&] { Model::random(Architecture::parse(text), 1); });
}

TEST(LayersThatDoNotFit, AreRefusedByNameWithBothShapes) {
  EXPECT_TRUE(is_refused("1x8x8,conv:4:3,linear:2",
                         "layer 1 (linear:2): it takes a flat sample, such as 256, but gets an image of 4x8x8"));
  EXPECT_TRUE(is_refused(
      "64,conv:4:3", "layer 0 (conv:4:3): it takes an image, as CHANNELSxHEIGHTxWIDTH, but gets a flat sample of 64"));
  EXPECT_TRUE(is_refused("2x8x3,max_pool:4", "layer 0 (max_pool:4): its window of 2x4x4 does not fit in the 2x8x3"));
  EXPECT_TRUE(is_refused("2x8x8,relu,residual(conv:4:3:2)",
                         "layer 1 (residual): its layers give 4x4x4, which cannot be added to the 2x8x8"));
  EXPECT_TRUE(
      is_refused("3,residual(linear:3,prelu:4)", "layer 0.body.1 (prelu:4): it has slopes for 4 channels, but gets 3"));
  EXPECT_TRUE(is_refused("1x4000x4000,conv:4000000000:1", "outputs"));
  EXPECT_TRUE(is_refused("1x8x8,conv:4:0", "its size and stride"));
  EXPECT_TRUE(is_refused("4096x1x1,conv:4096:4096", "parameters", ErrorCode::limit_exceeded));
}

TEST(LayersAsText, ComeBackTheSameAndAreRefusedWhenMalformed) {
  for (const auto& [name, given] : torch_cases().metadata) {
    const std::string text = Architecture::parse(given).text();
    EXPECT_EQ(Architecture::parse(text).text(), text);
    EXPECT_TRUE(TorchCase{name}.is_predicted_by({Architecture::parse(text), TorchCase{name}.model().tensors})) << text;
  }
  EXPECT_EQ(Architecture::parse("3, linear:3 ,\n residual( relu | tanh )").text(), "3,linear:3,residual(relu|tanh)");

  EXPECT_TRUE(is_refused("3,conv:3", "write it as conv:CHANNELS:SIZE"));
  EXPECT_TRUE(is_refused("3,relu:2", "write it as relu"));
  EXPECT_TRUE(is_refused("3,mish", "the choices are linear, conv"));
  EXPECT_TRUE(is_refused("3,residual(relu", "closing bracket"));
  EXPECT_TRUE(is_refused("3,relu)", "before ')'"));
  EXPECT_TRUE(is_refused("3x4,relu", "nor an image"));
  std::string deep = "3,";
  for (int i = 0; i < 100'000; ++i) deep += "residual(";
  EXPECT_TRUE(is_refused(deep, "nested deeper", ErrorCode::limit_exceeded));
}

}  // namespace
}  // namespace gimbal::ml
