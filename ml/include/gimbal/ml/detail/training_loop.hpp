#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace gimbal::ml::detail {

/// A run of `gimbal train` or of `rl::run`: it trains, evaluates and saves in turn, and loses nothing to Ctrl-C or to a
/// file that cannot be written. A command derives from it to say what each of those is.
class TrainingLoop {
public:
  /// Any of them may be empty.
  struct Files {
    std::string checkpoint;
    std::string resumed;  ///< The checkpoint that the run goes on from.
    std::string result;   ///< The weights or the policy alone, which are written at the end.
  };

  explicit TrainingLoop(Files files);
  TrainingLoop(const TrainingLoop&) = delete;
  TrainingLoop& operator=(const TrainingLoop&) = delete;
  virtual ~TrainingLoop() = default;

  /// Evaluates at each multiple of `interval`, and at `last_step`. Returns false if Ctrl-C cut it short.
  bool run(std::uint64_t last_step, std::uint64_t interval);
  /// On a steady clock.
  static double seconds();

protected:
  /// Says what is about to happen. From here on, Ctrl-C is caught.
  virtual void announce() = 0;
  virtual std::uint64_t steps() const = 0;
  /// Trains towards `goal`, and returns early once `go_on` is false. It asks that several times a second.
  virtual void train(std::uint64_t goal, const std::function<bool()>& go_on) = 0;
  /// For the bar on the terminal.
  virtual std::string progress() const = 0;
  /// Measures the result so far, and logs it.
  virtual void evaluate(bool last) = 0;
  /// Prints what `evaluate` found, if it found anything.
  virtual void report() = 0;
  virtual void write_checkpoint(const std::string& path) = 0;
  virtual void write_result(const std::string& path) = 0;
  /// What to give besides --resume and --save, to go on after Ctrl-C.
  virtual std::string flags_to_repeat() const { return ""; }

  /// Warns if the run will replace this file. Empty is allowed.
  static void warn_of_replacing(const std::string& path);

private:
  bool train_until(std::uint64_t goal, std::uint64_t last_step);
  void save(bool last);
  void save_interrupted();

  Files files_;
  bool holds_another_run_;
  double next_save_ = 0;
};

}  // namespace gimbal::ml::detail
