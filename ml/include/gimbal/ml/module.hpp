#pragma once

#include <gimbal/ml/network.hpp>

// What a layer is. Gimbal's own are written against this too. To add one:
//
//   1. Derive from Module, and say in `plan` what comes out and which tensors it has.
//   2. Record formulas, products or kernels in `forward` and `backward`.
//   3. Put `layer_of<YourModule>(...)` in an Architecture and, to load a file that names it, in LoadOptions::custom.
namespace gimbal::ml {

/// One tensor of a layer.
struct TensorDesc {
  /// Where its gradient comes from. The pass adds up the rows of all layers in one kernel, in a fixed order.
  enum class Gradient : std::uint8_t {
    written,       ///< `backward` writes it.
    from_rows,     ///< For a vector: `backward` writes each sample's share of it, as a row.
    from_outputs,  ///< For a vector that is added to the outputs: `backward` need do nothing.
    none,          ///< It is not learned, as a running mean is not. `forward` may change it.
  };
  std::string name;  ///< Such as "weight". Where a file from PyTorch lacks one called "bias", that is zero.
  std::vector<std::uint64_t> shape;
  float start = 0;  ///< Model::random draws each value evenly from within `spread` of this.
  float spread = 0;
  Gradient gradient = Gradient::written;
};

/// What a layer makes of inputs of one shape. All but the first two members only serve speed.
struct LayerPlan {
  /// Which activations beside it a layer's own kernels can take over.
  enum class Fuses : std::uint8_t { none, rectifiers, all };

  SampleShape output;
  std::vector<TensorDesc> tensors{};
  bool draws = false;                  ///< It reads `LayerViews::random`.
  bool idle_in_training = false;       ///< Its outputs are its inputs, so the pass leaves it out.
  bool idle_in_prediction = false;     ///< The same where `PassOptions::training` is off.
  bool any_strides = false;            ///< It takes inputs that are not laid out as `aligned_matrix` makes them.
  compute::Activation only_applies{};  ///< It is just this, so neighbours may take it over. Its gradients are in place.
  Fuses fuses_after = Fuses::none;     ///< `forward` honours `LayerViews::activation_after`.
  Fuses fuses_before = Fuses::none;    ///< `backward` honours `LayerViews::activation_before`.
};

/// A layer's part of a Pass. A batch has a sample in each row, and is laid out as `aligned_matrix` makes it.
struct LayerViews {
  SampleShape input_shape;   ///< Of one row of the inputs.
  SampleShape output_shape;  ///< As the plan has it.
  Floats inputs;             ///< What `forward` reads.
  Floats outputs;            ///< What `forward` writes.
  Floats input_gradients;    ///< What `backward` writes. Empty unless `training`.
  Floats output_gradients;   ///< What `backward` reads. Empty unless `training`.
  /// By the names in the plan. The first index of a tensor counts its rows, but a vector is a single row.
  std::map<std::string, Floats> tensors;
  std::map<std::string, Floats> gradients;           ///< By the same names, for those that are learned.
  std::vector<compute::ArrayView<float>> workspace;  ///< As `Module::workspace` asks, and for this layer alone.

  bool training = true;  ///< This and `precision` are those of the PassOptions.
  compute::Precision precision = compute::Precision::fp32;
  hal::View<uint4> random;   ///< A `random_state`, which moves on with each forward pass.
  std::uint32_t number = 0;  ///< Differs between the layers of a network, to keep their random numbers apart.

  compute::Activation activation_after;   ///< To apply to the outputs.
  compute::Activation activation_before;  ///< Gave the inputs. Multiply their gradients by its slope.
};

/// Maps one sample's inputs to its outputs, which do not overlap them. It should not allocate.
using HostFunction = std::function<void(std::span<const float> inputs, std::span<float> outputs)>;

/// A kind of layer, with its settings. It holds no weights and never changes, so any number of networks may share it.
class Module {
public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// What files call it, with any settings, such as "conv:32:3". It holds no comma, bracket or bar.
  virtual std::string text() const = 0;
  /// Throws an Error that says why, if it cannot take such inputs or its settings are wrong.
  virtual LayerPlan plan(const SampleShape& input) const = 0;
  /// The sizes of the arrays that it needs, to keep values for `backward` or to work in.
  virtual std::vector<std::uint64_t> workspace(const LayerViews& /*views*/) const { return {}; }

  /// Records the work that fills the outputs.
  virtual void forward(hal::Commands& commands, const LayerViews& views) const = 0;
  /// Records the work that fills the gradients of the inputs, of the tensors or of both, as `wanted` says. It leaves
  /// the gradients of the outputs as they are.
  virtual void backward(hal::Commands& commands, const LayerViews& views, const BackwardOptions& wanted) const = 0;
  /// The layer for a Predictor. `tensors` have the names in the plan; the function keeps a copy of what it needs.
  virtual HostFunction on_host(const SampleShape& input, const Tensors& tensors) const = 0;
};

/// A layer whose definition is `Definition(arguments...)`.
template <class Definition, class... Arguments> Layer layer_of(Arguments&&... arguments) {
  return {Layer::Kind::defined, 0, 0, {}, std::make_shared<const Definition>(std::forward<Arguments>(arguments)...)};
}

}  // namespace gimbal::ml
