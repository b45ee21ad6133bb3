#include <gimbal/ml/ml.hpp>
#include <gimbal/sandbox/sandbox.hpp>

#include <algorithm>
#include <cmath>

using namespace gimbal;

namespace {

constexpr std::uint32_t picture_side = 28;
constexpr std::uint32_t cards_across = 7;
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

void learn_live(sandbox::Stage& stage, Lesson& lesson) {
  const hal::Device& device = stage.compute_device();
  const bool gpu = device.info().is_gpu();
  const std::uint32_t width = stage.slider("width", gpu ? 512 : 64, 8, 1024);
  const int batches = stage.slider("batches", gpu ? 8 : 1, 1, 200);
  const float rate = stage.slider("learning_rate", 2e-3F, 1e-5F, 0.02F);
  const ml::Network network(device,
                            ml::Model::random(ml::mlp(lesson.train.input_columns, {width, width}, garments.size()), 1));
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
    stage.plot("loss", trainer.losses().back());
    stage.report("epoch", static_cast<double>(trainer.steps()) / trainer.steps_per_epoch());
  });

  const std::uint64_t scored = gpu ? hal::rest : 1000;
  stage.report("test_accuracy", [=] {
    return ml::accuracy(network, {test.inputs.slice_rows(0, scored), test.targets.slice_rows(0, scored)});
  });
  stage.hash(network.parameters().values().view());
}

void classify(sandbox::Stage& stage) {
  auto& lesson = stage.keep<Lesson>();
  stand_cards(stage.scene(), lesson);
  stage.camera().look_at({0, 3.6F, 8.6F}, {0, 2.4F, -0.5F});
  stage.hint("Each bar shows how sure the network is: green if right, red if wrong.");
  stage.on_devices([&] { learn_live(stage, lesson); });
  stage.on_frame([&](float) {
    for (const Card& card : lesson.cards) stage.scene().debug.text(card.foot + Vec3{0, -0.3F, 0}, garments[card.guess]);
  });
}

const sandbox::Demo classify_entry{"classify", "A network learns to tell clothes apart while you watch", classify,
                                   "Learning"};

}  // namespace
