#pragma once

#include <gimbal/compute/gemm.hpp>
#include <gimbal/compute/random.hpp>
#include <gimbal/ml/model.hpp>

namespace gimbal::ml {

/// A batch on the device, with one row an example.
using Floats = compute::MatrixView<float>;

namespace detail {
class Chain;
}

/// Named tensors on a device, in one array, with their gradients in another. Copies share both.
class Parameters {
public:
  /// Uploads the tensors.
  Parameters(const hal::Device& device, const Tensors& initial) : Parameters(device, initial, false) {}

  /// Everything at once, with unused padding. Parameters of the same shapes have the same layout.
  const compute::ArrayView<float>& values() const { return values_; }
  /// Laid out as `values` is.
  const compute::ArrayView<float>& gradients() const { return gradients_; }
  /// One tensor. A vector is a single row.
  Floats values(const std::string& name) const { return part(values_, name); }
  Floats gradients(const std::string& name) const { return part(gradients_, name); }

  /// The tensors in an array that is laid out as `values()`. Waits for the device.
  Tensors read(const compute::ArrayView<float>& from) const;
  /// The reverse, from the file's tensors whose names have this prefix.
  void write(const compute::ArrayView<float>& to, const TensorFile& file, const std::string& prefix = {}) const;

private:
  friend class Network;
  /// With `by_first_index`, a tensor has a row for each first index, and else for each run of its last.
  Parameters(const hal::Device& device, const Tensors& initial, bool by_first_index);

  struct Place {
    std::vector<std::uint64_t> shape;
    std::uint64_t offset, rows, columns, stride;
  };
  Floats part(const compute::ArrayView<float>& whole, const std::string& name) const;

  std::map<std::string, Place> places_;
  compute::ArrayView<float> values_;
  compute::ArrayView<float> gradients_;
};

/// A model on a device. Copies share the parameters; `Network(device, other.model())` makes a separate one.
class Network {
public:
  /// Copies the model's weights to the device.
  Network(const hal::Device& device, const Model& model);

  /// Where the weights are.
  const hal::Device& device() const { return parameters_.values().device(); }
  /// Its layers.
  const Architecture& architecture() const { return architecture_; }
  /// Its weights and their gradients, for an Optimizer.
  const Parameters& parameters() const { return parameters_; }
  /// Its tensors that are not learned, such as running means.
  const Parameters& statistics() const { return statistics_; }
  /// Waits for the device.
  Model model() const;
  /// The outputs for any number of rows, row after row, with dropout off. Waits for the device.
  std::vector<float> predict(const Floats& inputs) const;

private:
  Architecture architecture_;
  Parameters parameters_;
  Parameters statistics_;
};

/// Zeros whose rows start at multiples of 16 bytes, which is what networks read fastest.
Floats aligned_matrix(const hal::Device& device, std::uint64_t rows, std::uint64_t columns,
                      std::string_view label = {});

/// What a Pass is for.
struct PassOptions {
  bool training = true;    ///< False turns dropout off, uses running means, and allows no `backward`.
  std::uint64_t seed = 0;  ///< Of dropout.
  compute::Precision precision = compute::Precision::fp32;
};

/// Which gradients `backward` works out.
struct BackwardOptions {
  bool parameters = true;  ///< Replaces the network's gradients.
  bool inputs = false;     ///< Replaces `input_gradients()`.
};

/// A network applied to one batch, with a sample in each row. It must outlive what it records. A network may have many.
class Pass {
public:
  /// `inputs` is read each time that the recorded commands run.
  Pass(const Network& network, const Floats& inputs, const PassOptions& options = {});

  /// Records the way from the inputs to `outputs`.
  void forward(hal::Commands& commands) const;
  /// One row for each row of the inputs.
  const Floats& outputs() const;
  /// Write the gradient of the loss here before `backward`, which may change it.
  const Floats& output_gradients() const;
  /// Records the way back from `output_gradients`. It needs the values of a `forward`.
  void backward(hal::Commands& commands, const BackwardOptions& options = {}) const;
  /// Set by a `backward` that asks for them.
  const Floats& input_gradients() const;
  /// Dropout takes one draw for each `forward`.
  const compute::Random& random() const;
  /// For Gimbal's own sources.
  const detail::Chain& chain() const { return *chain_; }

private:
  std::shared_ptr<const detail::Chain> chain_;
};

}  // namespace gimbal::ml
