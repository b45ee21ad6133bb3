// A layer of your own, with weights: it trains on any back end, goes into a file, and runs on the host.
#include <gimbal/ml/ml.hpp>

#include <cmath>
#include <iostream>

using namespace gimbal;

/// y = sin(frequency * x), with a learned frequency for each input. It suits periodic motion.
class Sine final : public ml::Module {
public:
  std::string text() const override { return "sine"; }

  ml::LayerPlan plan(const ml::SampleShape& input) const override {
    if (input.is_image()) throw Error(ErrorCode::invalid_argument, "it takes flat samples");
    const ml::TensorDesc frequencies{.name = "frequency",
                                     .shape = {input.channels},
                                     .start = 4,
                                     .spread = 1,
                                     .gradient = ml::TensorDesc::Gradient::from_rows};
    return {.output = input, .tensors = {frequencies}};
  }

  void forward(hal::Commands& commands, const ml::LayerViews& views) const override {
    compute::assign(commands, views.outputs, sin(views.tensors.at("frequency").flat() * views.inputs));
  }

  // Each sample's share of the frequencies' gradient is a row, and the pass adds the rows up.
  void backward(hal::Commands& commands, const ml::LayerViews& views,
                const ml::BackwardOptions& wanted) const override {
    const compute::ArrayView<float> frequency = views.tensors.at("frequency").flat();
    const ml::Formula by_angle = views.output_gradients * cos(frequency * views.inputs);
    if (wanted.inputs) compute::assign(commands, views.input_gradients, by_angle * frequency);
    if (wanted.parameters) compute::assign(commands, views.gradients.at("frequency"), by_angle * views.inputs);
  }

  ml::HostFunction on_host(const ml::SampleShape& /*input*/, const ml::Tensors& tensors) const override {
    return [frequency = tensors.at("frequency").values](std::span<const float> x, std::span<float> y) {
      for (std::size_t i = 0; i < y.size(); ++i) y[i] = std::sin(frequency[i] * x[i]);
    };
  }
};

/// A damped spring's position.
float spring(float time) { return std::exp(-time) * std::cos(9 * time); }

int main() try {
  ml::Samples samples{.input_columns = 1};
  for (int i = 0; i < 256; ++i) {
    samples.inputs.push_back(static_cast<float>(i) / 128);
    samples.targets.push_back(spring(samples.inputs.back()));
  }

  const ml::Layer sine = ml::layer_of<Sine>();
  const hal::Device device = hal::Device::open();
  const ml::Network network(device, ml::Model::random({1, {ml::linear(32), sine, ml::linear(1)}}, 1));
  ml::Trainer trainer(network, ml::Dataset::upload(device, samples),
                      {.batch = 64,
                       .loss = ml::squared_error(),
                       .optimizer = {.learning_rate = 0.02F, .schedule = {ml::Schedule::Shape::cosine, 2000}}});
  trainer.train(2000);
  network.model().save("spring.safetensors");

  ml::Predictor predict(ml::Model::load("spring.safetensors", {.custom = {sine}}));
  const float found = predict(std::array{0.7F}).front();
  std::cout << "At 0.7 s the network says " << found << ", and the spring is at " << spring(0.7F) << "\n";
  return std::abs(found - spring(0.7F)) < 0.02F ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
