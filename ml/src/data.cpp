#include <gimbal/ml/data.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "idx.hpp"
#include "images.hpp"
#include "images.kernel.hpp"
#include "shapes.hpp"

namespace gimbal::ml {
namespace {

Floats upload_rows(const hal::Device& device, const std::vector<float>& values, std::uint32_t columns,
                   std::string_view label) {
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad != values.end()) {
    const auto index = static_cast<std::uint64_t>(bad - values.begin());
    fail(ErrorCode::not_finite, "the {} hold {} in row {}, column {}", label, *bad, index / columns, index % columns);
  }
  return compute::Matrix<float>(device, values.size() / columns, columns, values, label);
}

/// Fills a data set's bytes from the top, a few megabytes at a time, so that the host never holds a second copy.
class ByteWriter {
public:
  explicit ByteWriter(hal::Device device) : device_(std::move(device)) {}

  void begin(std::uint64_t count, const SampleShape& shape) {
    data_.shape = shape;
    data_.bytes = compute::Matrix<std::uint32_t>(device_, count, divide_up(shape.size(), 4), "images").slice_rows(0);
  }

  void add(std::span<const std::uint8_t> pixels) {
    const auto size = static_cast<std::size_t>(data_.shape.size());
    const auto columns = static_cast<std::size_t>(data_.bytes.columns());
    while (!pixels.empty()) {
      const std::size_t rows = std::min(pixels.size() / size, (4U << 20) / size + 1);
      std::vector<std::uint32_t> words(rows * columns);
      for (std::size_t row = 0; row < rows; ++row) std::memcpy(&words[row * columns], &pixels[row * size], size);
      data_.bytes.slice_rows(std::exchange(done_, done_ + rows), rows).write(words);
      device_.wait();
      pixels = pixels.subspan(rows * size);
    }
  }

  Dataset finish(const std::vector<float>& labels) {
    data_.targets = upload_rows(device_, labels, 1, "targets");
    return data_;
  }

private:
  hal::Device device_;
  Dataset data_;
  std::uint64_t done_ = 0;
};

}  // namespace

void prepare_images(hal::Commands& commands, const Floats& to, const Dataset& from, const Augmentation& augmentation,
                    hal::View<uint4> random) {
  const bool packed = from.holds_bytes();
  const SampleShape shape = from.shape.is_image() ? from.shape : SampleShape{1, 1, columns_of(to)};
  const image_kernels::Images images{
      .channels = shape.channels,
      .height = shape.height,
      .width = shape.width,
      .from_stride = packed ? static_cast<std::uint32_t>(from.bytes.row_stride()) : stride_of(from.inputs),
      .to_stride = stride_of(to),
      .packed = packed ? 1U : 0U,
      .shift = augmentation.shift,
      .flip = augmentation.flip ? 1U : 0U};
  commands.dispatch(image_kernels::prepare_images, {shape.width, shape.height, rows_of(to)}, to,
                    packed ? from.bytes.view() : from.inputs.view().as<std::uint32_t>(), random, images);
}

Dataset Dataset::upload_bytes(const hal::Device& device, const SampleShape& shape, std::span<const std::uint8_t> pixels,
                              std::span<const float> labels) {
  if (pixels.empty() || shape.pixels() > pixels.size() || pixels.size() != labels.size() * shape.size())
    fail(ErrorCode::invalid_argument, "{} bytes are not one or more images of {}, one for each of {} labels",
         pixels.size(), shape.text(), labels.size());

  ByteWriter writer(device);
  writer.begin(labels.size(), shape);
  writer.add(pixels);
  return writer.finish({labels.begin(), labels.end()});
}

Dataset Dataset::from_idx(const hal::Device& device, const std::string& folder, const std::string& part,
                          std::uint32_t classes) {
  ByteWriter writer(device);
  const ImageSink sink{[&](std::uint64_t count, const SampleShape& shape) { writer.begin(count, shape); },
                       [&](std::span<const std::uint8_t> pixels) { writer.add(pixels); }};
  return writer.finish(stream_idx(folder, part, classes, sink));
}

Dataset Dataset::slice(std::uint64_t first, std::uint64_t count) const {
  if (holds_bytes()) return {{}, targets.slice_rows(first, count), shape, bytes.slice_rows(first, count)};
  return {inputs.slice_rows(first, count), targets.slice_rows(first, count), shape};
}

Dataset Dataset::upload(const hal::Device& device, const Samples& samples) {
  const std::uint64_t rows = samples.input_columns == 0 ? 0 : samples.inputs.size() / samples.input_columns;
  if (rows == 0 || samples.target_columns == 0 || samples.inputs.size() != rows * samples.input_columns ||
      samples.targets.size() != rows * samples.target_columns) {
    fail(ErrorCode::invalid_argument,
         "{} inputs in rows of {} and {} targets in rows of {} are not one or more whole samples",
         samples.inputs.size(), samples.input_columns, samples.targets.size(), samples.target_columns);
  }
  return {upload_rows(device, samples.inputs, samples.input_columns, "inputs"),
          upload_rows(device, samples.targets, samples.target_columns, "targets")};
}

std::vector<float> predict(const Network& network, const Dataset& data) {
  if (!data.holds_bytes()) return network.predict(data.inputs);

  const hal::Device& device = network.device();
  const std::uint64_t most_rows = std::min((1U << 22) / data.input_columns() + 1, data.rows());
  const Floats floats = aligned_matrix(device, most_rows, data.input_columns(), "images as floats");
  const compute::Matrix<std::uint32_t> bytes(device, most_rows, data.bytes.columns(), "images in one piece");
  const compute::Random unused(device, 0);

  std::vector<float> outputs;
  for (std::uint64_t first = 0; first < data.rows(); first += most_rows) {
    const std::uint64_t rows = std::min(most_rows, data.rows() - first);
    hal::Commands commands = device.record();
    compute::assign(commands, bytes.slice_rows(0, rows), data.bytes.slice_rows(first, rows));
    prepare_images(commands, floats, {{}, {}, data.shape, bytes}, {}, unused.state());
    device.submit(commands);

    const std::vector<float> part = network.predict(floats.slice_rows(0, rows));
    outputs.insert(outputs.end(), part.begin(), part.end());
  }
  return outputs;
}

double accuracy(const Network& network, const Dataset& data) {
  if (data.targets.columns() != 1 || data.targets.rows() != data.rows() || data.rows() == 0)
    fail(ErrorCode::invalid_argument, "accuracy needs samples, each with one target that is its class");
  const std::vector<float> outputs = predict(network, data);
  const std::vector<float> labels = data.targets.read();
  const std::size_t classes = network.architecture().outputs();
  std::size_t right = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto scores = std::span(outputs).subspan(row * classes, classes);
    if (static_cast<float>(std::ranges::max_element(scores) - scores.begin()) == labels[row]) ++right;
  }
  return static_cast<double>(right) / static_cast<double>(labels.size());
}

}  // namespace gimbal::ml
