#include <gimbal/ml/ml.hpp>
#include <gimbal/sandbox/sandbox.hpp>

#include <algorithm>
#include <cmath>

using namespace gimbal;

namespace {

constexpr std::uint32_t picture_side = 28;
constexpr std::uint32_t cards_across = 7;
constexpr std::uint32_t filter_count = 8;
constexpr std::uint32_t filter_side = 5;
constexpr std::array<std::string_view, 10> garments{"T-shirt", "trousers", "pullover", "dress", "coat",
                                                    "sandal",  "shirt",    "sneaker",  "bag",   "boot"};

/// A test image, over a bar whose length is how sure the network is, and whose colour is whether it is right.
struct Card {
  Vec3 foot;
  render::InstanceId bar;
  std::size_t guess = 0;
};

struct Lesson {
  ml::Samples train = ml::read_idx(std::string(ml::detail::fashion_mnist_folder), "train");
  ml::Samples test = ml::read_idx(std::string(ml::detail::fashion_mnist_folder), "t10k");
  std::vector<Card> cards;
  std::vector<render::InstanceId> weights;  ///< A tile for each weight of the first convolution.
};

render::Image test_picture(const ml::Samples& samples, std::size_t index) {
  render::Image picture{picture_side, picture_side};
  for (const float ink : std::span(samples.inputs).subspan(index * samples.input_columns, samples.input_columns))
    for (const float range : {225.0F, 212.0F, 185.0F, 0.0F})
      picture.pixels.push_back(static_cast<std::uint8_t>(255 - ink * range));
  return picture;
}

void stand_cards(render::Scene& scene, Lesson& lesson) {
  const auto box = scene.add_mesh(render::box_mesh());
  const auto face = scene.add_mesh({.positions = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}},
                                    .indices = {0, 1, 2, 0, 2, 3},
                                    .uvs = {{0, 1}, {1, 1}, {1, 0}, {0, 0}}});
  scene.add({scene.add_mesh(render::plane_mesh()), scene.add_material(render::ground_material())});
  for (std::uint32_t row = 0; row < 3; ++row) {
    const Vec3 shelf{0, 1.6F * static_cast<float>(row) + 0.6F, -0.9F * static_cast<float>(row)};
    scene.add({box, {}, {{0, shelf.y / 2, shelf.z}}, {4.7F, shelf.y / 2, 0.45F}, rgb(0x27364d)});
    for (std::uint32_t column = 0; column < cards_across; ++column) {
      const Vec3 foot = shelf + Vec3{1.3F * (static_cast<float>(column) - 3), 0, 0.46F};
      const auto picture = scene.add_texture(test_picture(lesson.test, lesson.cards.size()),
                                             {.sampler = {.wrap_u = hal::Wrap::clamp, .wrap_v = hal::Wrap::clamp}});
      scene.add({box, {}, {foot + Vec3{0, 0.54F, -0.2F}}, {0.54F, 0.54F, 0.04F}});
      scene.add({face,
                 scene.add_material({.roughness = 0.9F, .color_texture = picture}),
                 {foot + Vec3{0, 0.54F, -0.155F}},
                 {0.48F, 0.48F, 1}});
      lesson.cards.push_back({foot, scene.add({box, {}, {foot}, {}})});
    }
  }
}

void show_guesses(render::Scene& scene, Lesson& lesson, std::span<const float> logits) {
  for (std::size_t i = 0; i < lesson.cards.size(); ++i) {
    Card& card = lesson.cards[i];
    const auto scores = logits.subspan(i * garments.size(), garments.size());
    card.guess = std::ranges::max_element(scores) - scores.begin();
    float odds = 0;
    for (const float score : scores) odds += std::exp(score - scores[card.guess]);
    render::Instance bar = scene.get(card.bar);
    bar.scale = {0.54F / odds, 0.04F, 0.03F};
    bar.pose.position = card.foot + Vec3{bar.scale.x - 0.54F, -0.08F, 0};
    bar.color = rgb(static_cast<float>(card.guess) == lesson.test.targets[i] ? 0x35d07f : 0xff5544);
    scene.set(card.bar, bar);
  }
}

/// The filters hang in a row above the shelves.
void hang_filters(render::Scene& scene, Lesson& lesson) {
  const auto tile = scene.add_mesh(render::box_mesh());
  for (std::uint32_t i = 0; i < filter_count * filter_side * filter_side; ++i) {
    const std::uint32_t filter = i / (filter_side * filter_side);
    const std::uint32_t row = i / filter_side % filter_side;
    const Vec3 corner{1.15F * static_cast<float>(filter) - 4.39F, 6.05F, -1.6F};
    const Vec3 within{static_cast<float>(i % filter_side), -static_cast<float>(row), 0};
    lesson.weights.push_back(scene.add({tile, {}, {corner + 0.18F * within}, {0.085F, 0.085F, 0.02F}}));
  }
}

/// Orange adds and blue takes away, and each filter's strongest weight is the brightest.
void show_filters(render::Scene& scene, const Lesson& lesson, std::span<const float> weights) {
  constexpr std::size_t taps = std::size_t{filter_side} * filter_side;
  for (std::size_t i = 0; i < lesson.weights.size(); ++i) {
    const auto [least, most] = std::ranges::minmax(weights.subspan(i / taps * taps, taps));
    const float strength = weights[i] / std::max(most, -least);
    const float warm = strength > 0 ? strength * strength : 0;
    const float cold = strength < 0 ? strength * strength : 0;

    render::Instance tile = scene.get(lesson.weights[i]);
    tile.color = {0.02F + 0.98F * warm, 0.02F + 0.4F * warm + 0.3F * cold, 0.02F + 0.98F * cold, 1};
    scene.set(lesson.weights[i], tile);
  }
}

ml::Architecture network_of(bool convolutional, std::uint32_t width) {
  if (!convolutional) return ml::mlp(picture_side * picture_side, {width, width}, garments.size());
  return ml::Architecture::of(
      {1, picture_side, picture_side},
      {ml::conv(filter_count, filter_side), ml::relu(), ml::max_pool(2), ml::conv(32, 3), ml::relu(), ml::max_pool(2),
       ml::flatten(), ml::linear(width), ml::relu(), ml::linear(garments.size())});
}

void learn_live(sandbox::Stage& stage, Lesson& lesson) {
  const hal::Device& device = stage.compute_device();
  const bool gpu = device.info().is_gpu();
  const std::uint32_t width = stage.slider("width", gpu ? 512 : 64, 8, 1024);
  const int batches = stage.slider("batches", gpu ? 8 : 1, 1, 200);
  const float rate = stage.slider("learning_rate", 2e-3F, 1e-5F, 0.02F);
  const bool convolutional = !lesson.weights.empty();
  const ml::Network network(device, ml::Model::random(network_of(convolutional, width), 1));
  const auto test = ml::Dataset::upload(device, lesson.test);
  auto& trainer = stage.keep<ml::Trainer>(
      network, ml::Dataset::upload(device, lesson.train),
      ml::TrainerDesc{
          .batch = 128,
          .optimizer = {.learning_rate = rate, .schedule = {ml::Schedule::Shape::exponential, 10'000, 0.02F}}});
  auto& guess =
      stage.keep<ml::Pass>(network, test.inputs.slice_rows(0, lesson.cards.size()), ml::PassOptions{.training = false});
  auto& look = stage.keep<hal::Commands>(device.record());
  guess.forward(look);

  stage.on_step([=, &stage, &lesson, &trainer, &guess, &look](float) {
    trainer.train(batches);
    device.submit(look);
    show_guesses(stage.scene(), lesson, guess.outputs().read());
    if (convolutional) show_filters(stage.scene(), lesson, network.parameters().values("0.weight").read());
    stage.plot("loss", trainer.losses().back());
    stage.report("epoch", static_cast<double>(trainer.steps()) / trainer.steps_per_epoch());
  });

  const std::uint64_t scored = gpu ? hal::rest : 1000;
  stage.report("test_accuracy", [=] { return ml::accuracy(network, test.slice(0, scored)); });
  stage.hash(network.parameters().values().view());
}

void classify(sandbox::Stage& stage) {
  auto& lesson = stage.keep<Lesson>();
  stand_cards(stage.scene(), lesson);
  stage.camera().look_at({0, 3.6F, 8.6F}, {0, 2.4F, -0.5F});
  if (stage.toggle("convolutional")) {
    hang_filters(stage.scene(), lesson);
    stage.camera().look_at({0, 4.2F, 9.8F}, {0, 3.2F, -0.5F});
  }

  stage.hint("Each bar shows how sure the network is: green if right, red if wrong.");
  stage.on_devices([&] { learn_live(stage, lesson); });
  stage.on_frame([&](float) {
    for (const Card& card : lesson.cards) stage.scene().debug.text(card.foot + Vec3{0, -0.3F, 0}, garments[card.guess]);
  });
}

const sandbox::Demo classify_entry{"classify", "A network learns to tell clothes apart while you watch", classify,
                                   "Learning"};

}  // namespace
