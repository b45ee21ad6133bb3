#pragma once

#include <gimbal/ml/ml.hpp>

#include "scores.hpp"

// What `gimbal train` does once its flags are read.
namespace gimbal::cli {

/// All that decides a run's result, but for the data and the back end.
struct Recipe {
  std::vector<std::uint32_t> hidden{512, 512, 512};
  std::string activation = "relu";
  float dropout = 0;
  bool layer_norm = false;
  std::uint32_t classes = 10;
  std::uint32_t batch = 256;
  std::uint32_t epochs = 20;
  std::uint64_t seed = 1;
  std::string optimizer = "adamw";
  float learning_rate = 2e-3F;
  float weight_decay = 0.05F;
  float clip = 0;
  std::string schedule = "exponential";
  bool tf32 = false;
  std::string layers;  ///< If not empty, it stands for `hidden` and the three after that.
  std::uint32_t shift = 0;
  bool flip = false;
  float held_out = 0;
  std::string targets;  ///< This and the next two are for a table, where `classes` is 0 unless it was given.
  std::string inputs;
  std::string decimal;

  /// Each flag's name and value, as a checkpoint stores them.
  std::map<std::string, std::string> flags() const;
  /// The same for flags that a checkpoint may lack, which then have their defaults.
  std::map<std::string, std::string> optional_flags() const;
};

inline const std::string recipe_prefix = "gimbal.train.";

struct EpochReport {
  std::uint64_t epoch;
  double loss;
  Scores scores;
  double train_seconds;
};

struct TrainingJob {
  Recipe recipe;
  std::string data;
  bool data_given = false;  ///< By --data, and not by default or by the checkpoint.
  std::string backend;
  bool portable = false;
  std::string save;
  std::string save_weights;
  std::optional<ml::TensorFile> resume;
  std::function<void(const EpochReport&)> report;
};

/// Returns false if Ctrl-C cut it short.
bool train(const TrainingJob& job);

/// Throws, naming the layer, unless the layers fit these inputs. Images go in flat where the layers need that.
ml::Architecture architecture_for(const ml::SampleShape& inputs, const std::string& layers);

}  // namespace gimbal::cli
