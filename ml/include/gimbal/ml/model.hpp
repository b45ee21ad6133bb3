#pragma once

#include <gimbal/compute/expression.hpp>
#include <gimbal/ml/tensors.hpp>

#include <functional>
#include <optional>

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

/// What one sample is, between two layers: a flat row of `channels` values, or an image. An image is stored as image
/// files hold it, row after row, with the channels of each pixel together.
struct SampleShape {
  std::uint32_t channels = 0;
  std::uint32_t height = 0;  ///< 0, as is `width`, for a flat sample.
  std::uint32_t width = 0;

  /// Whether it has a height and a width.
  bool is_image() const { return height != 0 || width != 0; }
  /// 1 for a flat sample.
  std::uint64_t pixels() const { return is_image() ? std::uint64_t{height} * width : 1; }
  /// How many values it has.
  std::uint64_t size() const { return channels * pixels(); }
  /// Such as "784" or, with the channels first, "1x28x28".
  std::string text() const;
  bool operator==(const SampleShape&) const = default;
};

class Module;

/// One module of what PyTorch calls nn.Sequential. The functions below make them, and those of <gimbal/ml/module.hpp>.
struct Layer {
  /// Each is made by the function of the same name, `custom` by `activation`, and `defined` by all the rest.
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
    custom,
    defined,
    residual
  };
  Kind kind = Kind::identity;
  std::uint32_t outputs = 0;  ///< Of a linear layer.
  float parameter = 0;        ///< The slope, alpha, probability or epsilon.
  std::shared_ptr<const CustomActivation> custom;
  std::shared_ptr<const Module> definition{};
  std::vector<Layer> body{};  ///< Of a residual block, as is `shortcut`.
  std::vector<Layer> shortcut{};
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
/// x, or `alpha` times (exp(x) - 1) below zero.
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

/// x times the chance that a standard normal number is below x, or PyTorch's approximation of that by tanh.
Layer gelu(bool by_tanh = false);
/// x times the sigmoid of x.
Layer silu();
/// A leaky ReLU that learns its slope: one for all, or one for each channel.
Layer prelu(std::uint32_t slopes = 1);
/// Divides each row by its root mean square, then applies a learned scale. The default is PyTorch's.
Layer rms_norm(float epsilon = 0x1p-23F);
/// Brings each channel to mean 0 and deviation 1 over the batch, then applies a learned scale and shift. Predictions
/// use running means instead, which each training batch moves by the share `momentum`.
Layer batch_norm(float epsilon = 1e-5F, float momentum = 0.1F);
/// (x - mean) / deviation. Both are tensors that you set, and that training leaves alone.
Layer standardize();
/// The reverse: x * deviation + mean.
Layer unstandardize();

/// Slides `channels` filters of `size` by `size` pixels over an image, which has `padding` zeros on each side. Without
/// that, it has as many as keep its size at a stride of 1.
Layer conv(std::uint32_t channels, std::uint32_t size, std::uint32_t stride = 1,
           std::optional<std::uint32_t> padding = {});
/// The largest value of each channel in each window. A stride of 0 stands for `size`.
Layer max_pool(std::uint32_t size, std::uint32_t stride = 0, std::uint32_t padding = 0);
/// The same with the mean, in which the padding counts as zeros.
Layer avg_pool(std::uint32_t size, std::uint32_t stride = 0, std::uint32_t padding = 0);
/// The mean of each channel, as an image of one pixel.
Layer global_avg_pool();
/// Makes an image flat, channel after channel, as PyTorch does.
Layer flatten();
/// body(x) + shortcut(x). With no shortcut, it is body(x) + x.
inline Layer residual(std::vector<Layer> body, std::vector<Layer> shortcut = {}) {
  return {Layer::Kind::residual, 0, 0, {}, {}, std::move(body), std::move(shortcut)};
}

/// From text such as "relu", "leaky_relu:0.2" or "conv:32:3": a function's name and then its arguments. "identity" does
/// nothing, and a block is "residual(LAYERS)" or "residual(LAYERS|SHORTCUT)".
Layer layer_named(std::string_view text);

/// The shape of a network, without its weights.
struct Architecture {
  std::uint32_t inputs = 0;
  std::vector<Layer> layers;
  std::uint32_t height = 0;  ///< With `width`, makes the inputs an image of as many channels as they fill.
  std::uint32_t width = 0;

  /// For inputs of that shape.
  static Architecture of(const SampleShape& input, std::vector<Layer> layers);
  /// The reverse of `text`. If that does not start with a shape, `inputs` is 0. `custom` are layers of your own.
  static Architecture parse(std::string_view text, const std::vector<Layer>& custom = {});

  /// What goes in.
  SampleShape input_shape() const;
  /// What comes out. Throws, naming the layer, if one does not fit what reaches it.
  SampleShape output_shape() const;
  /// How many values come out.
  std::uint32_t outputs() const;
  /// As files store it, such as "784,linear:512,relu,linear:10" or "1x28x28,conv:8:3,relu,flatten,linear:10".
  std::string text() const;
};

/// Linear layers with `between` after each but the last.
Architecture mlp(std::uint32_t inputs, const std::vector<std::uint32_t>& hidden, std::uint32_t outputs,
                 const Layer& between = relu());

/// What a file of weights may leave unsaid.
struct LoadOptions {
  std::vector<Layer> custom;  ///< The activations and layers of your own that the file names.
  /// For a file that PyTorch wrote, which does not say what stands between its weights: the modules that have none, in
  /// order. A single one stands after every hidden layer.
  std::vector<Layer> activations;
  std::string prefix;  ///< Of the names, where one file holds several models.
  /// For any other file that PyTorch wrote: its network. `inputs` may be 0 if they are flat, and a last linear layer
  /// may be left out. The file's modules go to the layers by their shapes, and then by the numbers in their names.
  Architecture architecture{};
  /// Where that is ambiguous, or to leave some out: the names of the modules, one for each layer that has tensors.
  std::vector<std::string> modules{};
};

/// A network on the host. Layer i's tensors are "i.weight", "i.bias" and so on, named and laid out as in PyTorch. Those
/// within a residual block start with "i.body." or "i.shortcut.".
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
    std::function<void(std::span<const float>, std::span<float>)> run;
    std::size_t from, inputs, to, outputs;  // A buffer and a count, for each side.
  };
  class Builder;

  std::uint32_t inputs_;
  std::vector<Step> steps_;
  std::vector<std::vector<float>> buffers_;
};

}  // namespace gimbal::ml
