#include <gimbal/compute/reduce.hpp>

#include <numbers>

#include "reference.hpp"

namespace gimbal::ml {
namespace {

using Method = OptimizerDesc::Method;
using Curve = Schedule::Shape;

/// PyTorch's documented update rules.
struct ReferenceOptimizer {
  OptimizerDesc desc;
  Reals values;
  Reals first = Reals(values.size());
  Reals second = Reals(values.size());
  int steps = 0;

  double rate() const {
    const Schedule& schedule = desc.schedule;
    const double t = schedule.steps == 0 ? 0 : std::min(1.0, static_cast<double>(steps) / schedule.steps);
    const double end = schedule.final_factor;
    const std::array factors{1.0, 1 + (end - 1) * t, end + (1 - end) * (1 + std::cos(std::numbers::pi * t)) / 2,
                             std::pow(end, t)};
    return desc.learning_rate * factors.at(static_cast<std::size_t>(schedule.shape)) *
           std::min(1.0, (steps + 1.0) / std::max(schedule.warmup_steps, 1U));
  }

  void step(const std::vector<float>& gradients) {
    double norm = 0;
    for (const double gradient : gradients) norm = std::hypot(norm, gradient);
    const double scale = desc.clip_norm == 0 ? 1 : std::min(1.0, desc.clip_norm / norm);
    const double lr = rate();
    const double beta1 = desc.momentum;
    const double beta2 = desc.beta2;
    ++steps;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double g = gradients[i] * scale + (desc.method == Method::adamw ? 0 : desc.weight_decay * values[i]);
      if (desc.method == Method::adamw) values[i] *= 1 - lr * desc.weight_decay;
      first[i] = beta1 * first[i] + (desc.method == Method::sgd ? 1 : 1 - beta1) * g;
      second[i] = beta2 * second[i] + (1 - beta2) * g * g;
      const double adam = first[i] / (1 - std::pow(beta1, steps)) /
                          (std::sqrt(second[i] / (1 - std::pow(beta2, steps))) + desc.epsilon);
      values[i] -= lr * (desc.method == Method::sgd ? first[i] : adam);
    }
  }
};

class Training : public test::OnDevice {
protected:
  static Model toy_model() {
    return Model::random({5, {linear(24), layer_norm(), relu(), dropout(0.1F), linear(3)}}, 1);
  }
  static TrainerDesc toy_desc() {
    return {
        .batch = 32, .optimizer = {.learning_rate = 0.02F, .clip_norm = 1, .schedule = {Curve::cosine, 60}}, .seed = 5};
  }
  static Trainer toy_trainer(const Network& network) {
    return {network, Dataset::upload(network.device(), toy_samples(330, 1)), toy_desc()};
  }
};

TEST_P(Training, OptimizersAndSchedulesFollowTheirRules) {
  constexpr std::size_t count = 5003;
  const std::vector<OptimizerDesc> descs{
      {.method = Method::sgd, .learning_rate = 0.1F, .weight_decay = 0.1F, .schedule = {Curve::linear, 4, 0.2F}},
      {.method = Method::sgd, .learning_rate = 1, .momentum = 0, .clip_norm = 2},
      {.method = Method::adam, .learning_rate = 0.1F, .weight_decay = 0.1F, .schedule = {Curve::cosine, 5, 0.1F, 3}},
      {.method = Method::adamw,
       .learning_rate = 0.1F,
       .weight_decay = 0.3F,
       .clip_norm = 1000,
       .schedule = {Curve::exponential, 4, 0.1F}}};
  for (const OptimizerDesc& desc : descs) {
    const std::vector<float> start = seeded_floats(count, 1);
    const Parameters parameters(device, {{"w", {{count}, start}}});
    Optimizer optimizer(parameters, desc);
    ReferenceOptimizer reference{desc, {start.begin(), start.end()}};
    hal::Commands commands = device.record();
    optimizer.step(commands);
    for (unsigned step = 0; step < 7; ++step) {
      if (step == 5) optimizer.set_learning_rate(reference.desc.learning_rate /= 4);
      const std::vector<float> gradients = seeded_floats(count, 10 + step);
      parameters.gradients("w").write(gradients);
      device.submit(commands);
      reference.step(gradients);
    }
    EXPECT_TRUE(all_near(parameters.values("w").read(), reference.values, 1e-5)) << &desc - descs.data();
  }
}

TEST_P(Training, LearnsWithMemoryFlatAndAgreesWithTheProcessor) {
  const Network network(device, toy_model());
  Trainer trainer = toy_trainer(network);
  const std::uint64_t bytes = device.allocated_bytes();
  trainer.train(20);
  const Network twin(hal::Device::open({.backend = "cpu", .overrides = false}), toy_model());
  Trainer twin_trainer = toy_trainer(twin);
  twin_trainer.train(20);
  EXPECT_TRUE(all_near(trainer.losses(), twin_trainer.losses(), 1e-4));
  for (const auto& [name, tensor] : twin.model().tensors)
    EXPECT_TRUE(all_near(network.model().tensors.at(name).values, tensor.values, 1e-3)) << name;

  trainer.train(40);
  EXPECT_EQ(device.allocated_bytes(), bytes);
  EXPECT_GT(accuracy(network, Dataset::upload(device, toy_samples(500, 2))), 0.9);
}

TEST_P(Training, AResumedRunGivesTheSameBits) {
  Trainer straight = toy_trainer(Network(device, toy_model()));
  straight.train(27);

  const test::TemporaryFolder folder;
  Trainer first = toy_trainer(Network(device, toy_model()));
  first.train(23);
  first.checkpoint().write(folder / "checkpoint");
  Trainer second = toy_trainer(Network(device, Model::random(toy_model().architecture, 77)));
  second.restore(TensorFile::read(folder / "checkpoint"));
  second.train(4);
  EXPECT_TRUE(second.checkpoint().tensors == straight.checkpoint().tensors);
  EXPECT_EQ(second.checkpoint().metadata, straight.checkpoint().metadata);
}

TEST_P(Training, EachEpochSeesEachSampleOnceInANewOrder) {
  device = open({.buffer_limit = 4096});  // The data then lies in pieces.
  Samples samples{.input_columns = 100};
  for (int i = 0; i < 21; ++i) {
    samples.inputs.insert(samples.inputs.end(), 100, static_cast<float>(i));
    samples.targets.push_back(static_cast<float>(2 * i));
  }
  // A batch's loss is then its one sample's number, if the input and the target are of the same sample.
  const Loss number = [](hal::Commands& commands, const LossViews& views) {
    compute::assign(commands, views.losses.as_column(), views.targets - views.outputs.column(99));
  };
  Trainer trainer(Network(device, Model::random({100, {Layer{}}}, 1)), Dataset::upload(device, samples),
                  {.batch = 1, .loss = number});
  std::vector<float> last;
  for (int epoch = 0; epoch < 2; ++epoch) {
    trainer.train(21);
    std::vector<float> seen = trainer.losses();
    EXPECT_NE(std::exchange(last, seen), seen);
    std::ranges::sort(seen);
    for (int i = 0; i < 21; ++i) EXPECT_EQ(seen.at(i), i);
  }
}

TEST_P(Training, DivergenceAndBadLabelsAreErrors) {
  Samples samples = toy_samples(8, 1);
  Trainer wild(Network(device, Model::random(mlp(5, {8}, 1), 1)), Dataset::upload(device, samples),
               {.loss = squared_error(), .optimizer = {.method = Method::sgd, .learning_rate = 1e12F}});
  wild.train(9);
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "the loss is", [&] { wild.checkpoint(); }));

  samples.targets[3] = 3;
  Trainer mislabelled(Network(device, toy_model()), Dataset::upload(device, samples));
  mislabelled.train(1);
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "each label is a class", [&] { mislabelled.losses(); }));
}

GIMBAL_ON_COMPUTE_BACKENDS(Training);

TEST(Misuse, IsRefusedWithTheCause) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  const Network network(device, Model::random(mlp(5, {4}, 3), 1));
  const Dataset data = Dataset::upload(device, toy_samples(8, 1));
  const auto refused = [](const std::string& words, const std::function<void()>& action) {
    return fails_with(ErrorCode::invalid_argument, words, action);
  };
  EXPECT_TRUE(refused("layer 0 (linear:0)", [] { Model::random(mlp(5, {0}, 3), 1); }));
  EXPECT_TRUE(refused("below 1", [] { Model::random({2, {dropout(1)}}, 1); }));
  EXPECT_TRUE(refused("'0.bias'", [&] { Network(device, {mlp(5, {}, 3), {}}); }));
  EXPECT_TRUE(refused("rows of 5 inputs", [&] { network.predict(data.targets); }));
  EXPECT_TRUE(refused("needs 8 x 3 targets", [&] { Trainer(network, data, {.loss = squared_error()}); }));
  EXPECT_TRUE(refused("learning rate", [&] { Trainer(network, data, {.optimizer = {.learning_rate = NAN}}); }));
  EXPECT_TRUE(refused("whole samples", [&] { Dataset::upload(device, {2, 1, {1, 2, 3}, {1}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "row 1, column 0", [&] {
    Dataset::upload(device, {1, 1, {1, NAN}, {0, 0}});
  }));
  EXPECT_TRUE(
      fails_with(ErrorCode::limit_exceeded, "parameters", [] { Model::random(mlp(1 << 20, {1 << 20}, 1), 1); }));
  Trainer other_batch(network, data, {.batch = 2});
  EXPECT_TRUE(
      fails_with(ErrorCode::bad_file, "batch is 8", [&] { other_batch.restore(Trainer(network, data).checkpoint()); }));
}

}  // namespace
}  // namespace gimbal::ml
