#pragma once

#include <gimbal/compute/expression.hpp>
#include <gimbal/ml/tensors.hpp>

#include <functional>

namespace gimbal::ml {

/// A function of each element, as `gimbal::compute` builds them.
using Formula = compute::Expression<float>;

/// An element-wise activation of your own.
struct CustomActivation {
  std::string name;  ///< What files call it.
  /// The function itself.
  std::function<Formula(const Formula& x)> value;
  std::function<Formula(const Formula& x)> slope;
  std::function<float(float x)> host_value;  ///< For a Predictor.
};

/// One module of what PyTorch calls nn.Sequential. The functions below make them.
struct Layer {
  /// Each is made by the function of the same name, and `custom` by `activation`.
  enum class Kind : std::uint8_t {
    linear,
    relu,
    leaky_relu,
    tanh,
    sigmoid,
    elu,
    dropout,
    layer_norm,
    softmax,
    identity,
    custom
  };
  Kind kind = Kind::identity;
  std::uint32_t outputs = 0;  ///< Of a linear layer.
  float parameter = 0;        ///< The slope, alpha, probability or epsilon.
  std::shared_ptr<const CustomActivation> custom;
};

/// Weights and a bias, from however many inputs reach it.
inline Layer linear(std::uint32_t outputs) { return {Layer::Kind::linear, outputs}; }
/// max(x, 0).
inline Layer relu() { return {Layer::Kind::relu}; }
/// x, or `slope` times x below zero.
inline Layer leaky_relu(float slope = 0.01F) { return {Layer::Kind::leaky_relu, 0, slope}; }
/// The hyperbolic tangent.
inline Layer tanh() { return {Layer::Kind::tanh}; }
/// 1 / (1 + exp(-x)).
inline Layer sigmoid() { return {Layer::Kind::sigmoid}; }
inline Layer elu(float alpha = 1) { return {Layer::Kind::elu, 0, alpha}; }
/// In training, zeroes that share of the values and scales up the rest.
inline Layer dropout(float probability = 0.5F) { return {Layer::Kind::dropout, 0, probability}; }
/// Brings each row to mean 0 and deviation 1, then applies a learned scale and shift.
inline Layer layer_norm(float epsilon = 1e-5F) { return {Layer::Kind::layer_norm, 0, epsilon}; }
/// Makes each row positive, with a sum of 1.
inline Layer softmax() { return {Layer::Kind::softmax}; }
/// A function of your own. To load a file that names it, list it in `LoadOptions::custom`.
inline Layer activation(CustomActivation custom) {
  return {Layer::Kind::custom, 0, 0, std::make_shared<const CustomActivation>(std::move(custom))};
}

/// From text such as "relu" or "leaky_relu:0.2". Every function above but `linear` has its name, as has "identity".
Layer layer_named(std::string_view text);

/// The shape of a network, without its weights.
struct Architecture {
  std::uint32_t inputs = 0;
  std::vector<Layer> layers;

  /// The width of the last layer.
  std::uint32_t outputs() const;
  /// As files store it, such as "784,linear:512,relu,linear:10".
  std::string text() const;
};

/// Linear layers with `between` after each but the last.
Architecture mlp(std::uint32_t inputs, const std::vector<std::uint32_t>& hidden, std::uint32_t outputs,
                 const Layer& between = relu());

/// What a file of weights may leave unsaid.
struct LoadOptions {
  std::vector<Layer> custom;  ///< The activations of your own that the file names.
  /// For a file that PyTorch wrote, which does not say what stands between its weights: the modules that have none, in
  /// order. A single one stands after every hidden layer.
  std::vector<Layer> activations;
  std::string prefix;  ///< Of the names, where one file holds several models.
};

/// A network on the host. Layer i's tensors are "i.weight" and "i.bias", laid out as in PyTorch.
struct Model {
  Architecture architecture;
  Tensors tensors;

  /// Initialised as PyTorch does it, and the same on every platform.
  static Model random(const Architecture& architecture, std::uint64_t seed);
  /// Reads a safetensors file. Throws, naming the file and the cause, if it holds no such network.
  static Model load(const std::string& path, const LoadOptions& options = {});
  /// The same from a file that is already read.
  static Model from(const TensorFile& file, const LoadOptions& options = {});
  /// Writes safetensors. The file is replaced only once the new one is whole.
  void save(const std::string& path) const;
  /// Puts the weights beside other tensors, with `prefix` before their names.
  void add_to(TensorFile& file, const std::string& prefix = {}) const;
};

/// Runs a model on one sample at a time, on the calling thread and with no allocation. Give each thread a copy.
class Predictor {
public:
  /// Copies what it needs of the model.
  explicit Predictor(const Model& model);
  /// The outputs stay valid until the next call. Dropout is off.
  std::span<const float> operator()(std::span<const float> inputs);

private:
  struct Step {
    Layer layer;
    std::vector<float> weights;  ///< A linear layer's are transposed.
    std::vector<float> biases;
  };
  std::uint32_t inputs_;
  std::vector<Step> steps_;
  std::vector<float> values_;
  std::vector<float> spare_;
};

}  // namespace gimbal::ml
