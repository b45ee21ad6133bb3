// Images on the device: bytes, shifts and flips.
#include <set>

#include "idx_files.hpp"

namespace gimbal::ml {
namespace {

class Images : public test::OnDevice {
protected:
  static constexpr SampleShape shape{3, 3, 5};

  static std::vector<std::uint8_t> pixels(std::size_t count) {
    std::vector<std::uint8_t> bytes(count * shape.size());
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(1 + i * 7 % 255);
    return bytes;
  }

  static Samples as_floats(std::size_t count) {
    Samples samples{.input_columns = static_cast<std::uint32_t>(shape.size()), .targets = std::vector<float>(count)};
    for (const std::uint8_t byte : pixels(count)) samples.inputs.push_back(static_cast<float>(byte) / 255);
    return samples;
  }

  /// What the network is given in each of some steps, on data of one image.
  std::vector<std::vector<float>> images_seen(const Dataset& data, const Augmentation& augmentation, int steps) {
    const compute::Matrix<float> seen(device, 1, shape.size());
    const Loss peek = [&](hal::Commands& commands, const LossViews& views) {
      compute::assign(commands, seen, views.outputs);
    };
    Trainer trainer(Network(device, Model::random(Architecture::of(shape, {Layer{}}), 1)), data,
                    {.loss = peek, .augmentation = augmentation});
    std::vector<std::vector<float>> all;
    for (int step = 0; step < steps; ++step) {
      trainer.train(1);
      all.push_back(seen.read());
    }
    return all;
  }

  static std::vector<float> moved(int down, int across, bool flipped) {
    const std::vector<float> image = as_floats(1).inputs;
    std::vector<float> result(image.size());
    for (int i = 0; i < std::ssize(image); ++i) {
      const int y = i / 15 + down;
      const int x = i / 3 % 5 + across;
      if (y >= 0 && y < 3 && x >= 0 && x < 5) result[i] = image[y * 15 + (flipped ? 4 - x : x) * 3 + i % 3];
    }
    return result;
  }
};

TEST_P(Images, StayBytesAndCountAsTheirFloats) {
  device = open({.buffer_limit = 1 << 16});  // The data then lies in pieces.
  const std::uint64_t before = device.allocated_bytes();
  const Dataset bytes = Dataset::upload_bytes(device, shape, pixels(3000), std::vector<float>(3000));
  EXPECT_LT(device.allocated_bytes() - before, 3000 * shape.size() * 3 / 2);

  const Network network(device, Model::random(mlp(45, {}, 2), 1));
  const Dataset floats = Dataset::upload(device, as_floats(3000));
  EXPECT_TRUE(all_near(predict(network, bytes.slice(1300, 200)), predict(network, floats.slice(1300, 200)), 1e-6));

  std::vector<std::vector<float>> losses;
  for (const Dataset& data : {bytes, floats}) {
    Trainer trainer(Network(device, network.model()), data, {.batch = 16});
    trainer.train(5);
    losses.push_back(trainer.losses());
  }
  EXPECT_TRUE(all_near(losses[0], losses[1], 1e-5));
}

TEST_P(Images, TakeEveryShiftAndFlipAndNoOther) {
  for (const Dataset& data :
       {Dataset::upload_bytes(device, shape, pixels(1), std::array{0.0F}), Dataset::upload(device, as_floats(1))}) {
    std::set<int> met;
    for (const std::vector<float>& image : images_seen(data, {.shift = 1, .flip = true}, 150)) {
      int change = 0;
      while (change < 18 && !all_near(image, moved(change % 3 - 1, change / 3 % 3 - 1, change >= 9), 1e-6)) ++change;
      met.insert(change);
    }
    EXPECT_EQ(met.size(), 18);
    EXPECT_FALSE(met.contains(18));
    EXPECT_TRUE(all_near(images_seen(data, {}, 1).front(), moved(0, 0, false), 1e-6));
  }
}

TEST_P(Images, AResumedRunHasTheSameShiftsAndRunningMeans) {
  const Architecture architecture = Architecture::parse("3x3x5,conv:4:3,batch_norm,relu,dropout:0.1,flatten,linear:2");
  const auto trainer = [&](std::uint64_t seed) {
    return Trainer(Network(device, Model::random(architecture, seed)),
                   Dataset::upload_bytes(device, shape, pixels(20), std::vector<float>(20)),
                   {.batch = 6,
                    .optimizer = {.method = OptimizerDesc::Method::adamw, .weight_decay = 0.5F},
                    .augmentation = {1, true}});
  };
  Trainer straight = trainer(1);
  straight.train(4);
  Trainer resumed = trainer(2);
  resumed.restore(straight.checkpoint());
  straight.train(5);
  resumed.train(5);
  EXPECT_TRUE(resumed.checkpoint().tensors == straight.checkpoint().tensors);
  EXPECT_NE(straight.checkpoint().tensors.at("1.running_mean").values.front(), 0);
  EXPECT_FALSE(straight.checkpoint().tensors.contains("optimizer.first.1.running_mean"));
}

GIMBAL_ON_COMPUTE_BACKENDS(Images);

TEST(IdxImages, GoToTheDeviceWithTheirShape) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  const test::TemporaryFolder folder;
  put_file(folder / "train-labels-idx1-ubyte", idx_bytes({2}, {1, 0}));
  put_file(folder / "train-images-idx3-ubyte", idx_bytes({2, 1, 2, 3}, "abcdefghijkl"));
  const Dataset data = Dataset::from_idx(device, folder.path(), "train");
  EXPECT_EQ(data.shape.text(), "3x1x2");
  EXPECT_EQ(data.targets.read(), (std::vector<float>{1, 0}));
  EXPECT_EQ(predict(Network(device, Model::random({6, {Layer{}}}, 1)), data), read_idx(folder.path(), "train").inputs);

  put_file(folder / "train-images-idx3-ubyte", idx_bytes({2, 30000, 30000}, "abc"));
  EXPECT_TRUE(
      fails_with(ErrorCode::bad_file, "it has 3 of", [&] { Dataset::from_idx(device, folder.path(), "train"); }));
}

TEST(RealTargets, WithTheDefaultLossAreNamedAsTheCause) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  Trainer trainer(Network(device, Model::random(mlp(1, {}, 1), 1)),
                  Dataset::upload(device, {1, 1, {1, 2}, {0, 0.37F}}));
  trainer.train(1);
  EXPECT_TRUE(fails_with(ErrorCode::not_finite, "row 1 is 0.37, but cross_entropy, the default loss",
                         [&] { trainer.losses(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "choose squared_error()", [&] {
    Trainer(Network(device, Model::random(mlp(1, {}, 2), 1)), Dataset::upload(device, {1, 2, {1}, {0.5F, 0.5F}}));
  }));
}

}  // namespace
}  // namespace gimbal::ml
