// Files from PyTorch load as the network that they are, or are refused with what to state.
#include "torch_cases.hpp"

namespace gimbal::ml {
namespace {

LoadOptions with_layers(const std::string& text, std::vector<std::string> modules = {}) {
  return {.architecture = Architecture::parse(text), .modules = std::move(modules)};
}

testing::AssertionResult refuses(const TensorFile& file, const LoadOptions& options, const std::string& words) {
  return fails_with(ErrorCode::bad_file, words, [&] { Model::from(file, options); });
}

/// Modules of those names, each with weights whose first value is its place in the list.
TensorFile linears(const std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t>>& modules) {
  TensorFile file;
  float place = 0;
  for (const auto& [name, inputs, outputs] : modules) {
    file.tensors[name + ".weight"] = {{outputs, inputs}, std::vector<float>(inputs * outputs, place++)};
    file.tensors[name + ".bias"] = {{outputs}, std::vector<float>(outputs)};
  }
  return file;
}

std::vector<float> places_in(const Model& model) {
  std::vector<float> places;
  for (const auto& [name, tensor] : model.tensors)
    if (name.ends_with("weight")) places.push_back(tensor.values.front());
  return places;
}

TEST(TorchFile, HasTheNamesAndShapesOfOurs) {
  for (const auto& [name, text] : torch_cases().metadata) {
    Tensors theirs = TorchCase{name}.file().tensors;
    std::erase_if(theirs, [](const auto& each) { return each.first.ends_with("num_batches_tracked"); });
    TensorFile ours;
    TorchCase{name}.model().add_to(ours);
    EXPECT_TRUE(ours.tensors == theirs) << text;
    EXPECT_TRUE(Model::from(ours).tensors == theirs) << text;
  }
}

TEST(TorchFile, WithAVectorThatCouldBeAnyOfThreeLayersNeedsItsLayers) {
  for (const TorchCase& torch : {TorchCase{"prelu_each"}, TorchCase{"rms_norm"}}) {
    EXPECT_TRUE(
        refuses(torch.file(), {.activations = {relu()}}, "could be prelu:5, rms_norm or layer_norm; give its layers"));
    EXPECT_TRUE(torch.is_predicted_by(Model::from(torch.file(), with_layers(torch.layers()))));
  }
  EXPECT_TRUE(refuses(TorchCase{"layer_norm"}.file(), with_layers("3,linear:5,rms_norm"), "layer 1 (rms_norm"));
  EXPECT_TRUE(refuses(TorchCase{"conv"}.file(), {.activations = {relu()}}, "as a convolution does"));
}

TEST(TorchFile, FromAModuleListNeedsItsLayers) {
  const TorchCase torch{"relu"};
  const TensorFile file = torch.file({{"0", "layers.0"}, {"2", "layers.1"}});
  EXPECT_TRUE(refuses(file, {.activations = {relu()}}, "ModuleList"));
  EXPECT_TRUE(refuses(file, {}, "give its layers"));
  EXPECT_TRUE(torch.is_predicted_by(Model::from(file, with_layers("linear:5,relu"))));
}

TEST(TorchFile, WithBatchNormLoadsByItsActivationAlone) {
  const TorchCase torch{"batch_norm"};
  EXPECT_TRUE(torch.is_predicted_by(Model::from(torch.file({{"2", "3"}}), {.activations = {Layer{}}})));
  EXPECT_TRUE(refuses(torch.file({{"1", "2"}, {"2", "4"}}), {.activations = {relu()}}, "could stand in two places"));
}

TEST(TorchFile, WithNamedModulesLoadsWithOrWithoutItsLastLayer) {
  const TorchCase torch{"gelu"};
  const TensorFile file = torch.file({{"0", "input"}, {"2", "head"}});
  EXPECT_TRUE(refuses(file, {.activations = {gelu()}}, "give its layers"));
  for (const char* layers : {"linear:5,gelu", "linear:5,gelu,linear:2", "3,linear:5,dropout,gelu"})
    EXPECT_TRUE(torch.is_predicted_by(Model::from(file, with_layers(layers)))) << layers;
  EXPECT_TRUE(refuses(file, with_layers("3,linear:6,gelu"),
                      "layer 0 (linear:6) gets 3 and needs weight [6, 3], but the modules that are left are: head [2, "
                      "5], input [5, 3]"));
}

TEST(TorchFile, OrdersModulesOfOneShapeByNumberButNeverByWord) {
  const std::string layers = "3,linear:4,relu,linear:4,relu,linear:4,relu";
  EXPECT_EQ(places_in(Model::from(linears({{"fc1", 3, 4}, {"fc9", 4, 4}, {"fc10", 4, 4}, {"out", 4, 2}}),
                                  with_layers(layers))),
            (std::vector<float>{0, 1, 2, 3}));

  const TensorFile file = linears({{"in", 3, 4}, {"encoder", 4, 4}, {"decoder", 4, 4}, {"out", 4, 2}, {"other", 4, 1}});
  EXPECT_TRUE(refuses(file, with_layers(layers), "leave these modules over"));
  EXPECT_TRUE(refuses(file, with_layers(layers + ",linear:2", {"in", "encoder"}), "2 modules were named, for 4"));
  EXPECT_TRUE(refuses(file, with_layers(layers, {"out", "encoder", "decoder"}),
                      "needs a bias of shape [4], but 'out.bias' has [2]"));
  EXPECT_EQ(places_in(Model::from(file, with_layers(layers, {"in", "encoder", "decoder", "out"}))),
            (std::vector<float>{0, 1, 2, 3}));
  EXPECT_TRUE(refuses(linears({{"in", 3, 4}, {"encoder", 4, 4}, {"decoder", 4, 4}}), with_layers(layers),
                      "both 'decoder' and 'encoder' fit layer 2"));
}

TEST(TorchFile, OfAStableBaselinesPolicyGivesItsActor) {
  const TensorFile sac = linears({{"actor.latent_pi.0", 3, 8},
                                  {"actor.latent_pi.2", 8, 8},
                                  {"actor.mu", 8, 2},
                                  {"actor.log_std", 8, 2},
                                  {"critic.qf0.0", 5, 8},
                                  {"critic.qf0.2", 8, 8},
                                  {"critic_target.qf0.2", 8, 8}});
  TensorFile ppo = linears({{"mlp_extractor.policy_net.0", 3, 8},
                            {"mlp_extractor.policy_net.2", 8, 8},
                            {"action_net", 8, 2},
                            {"mlp_extractor.value_net.0", 3, 8},
                            {"mlp_extractor.value_net.2", 8, 8},
                            {"value_net", 8, 1}});
  ppo.tensors["log_std"] = {{2}, {0, 0}};
  for (const TensorFile& file : {sac, ppo}) {
    const Model model = Model::from(file, with_layers("linear:8,tanh,linear:8,tanh"));
    EXPECT_EQ(model.architecture.text(), "3,linear:8,tanh,linear:8,tanh,linear:2");
    EXPECT_EQ(places_in(model), (std::vector<float>{0, 1, 2}));
  }
}

}  // namespace
}  // namespace gimbal::ml
