// Random sequences of calls, with misuse mixed in, against a model that runs everything in order on the host.
#include <algorithm>
#include <map>

#include "words.hpp"

namespace gimbal::conformance {
namespace {

class RandomSequence {
public:
  RandomSequence(const Context& context, std::uint32_t seed) : t_(context), random_(seed) {
    for (int i = 0; i < 3; ++i) scripts_.push_back({t_.device.record()});
  }

  void step() {
    if (live_.size() < 3) return create();
    const std::uint32_t roll = below(100);
    Script& script = scripts_[below(scripts_.size())];
    if (roll < 3) return create();
    if (roll < 6) return destroy();
    if (roll < 14) return write();
    if (roll < 22) return compare(pick(0).buffer);
    if (roll < 27) return misuse(script);
    if (roll < 33) return salt_.set(random_());
    if (roll < 70) return record(script);
    if (roll < 98) return submit(script);
    forget(script);
  }

  void finish() {
    for (const auto& buffer : live_) compare(buffer);
  }

private:
  using Handle = hal::Buffer<std::uint32_t>;

  struct Run {
    Handle buffer;
    std::uint32_t first;
    std::uint32_t count;
    hal::View<std::uint32_t> view() const { return buffer.view(first, count); }
    bool overlaps(const Run& other) const {
      return buffer == other.buffer && first < other.first + other.count && other.first < first + count;
    }
  };

  /// A recording, and what it should do to the model.
  struct Script {
    hal::Commands commands;
    std::vector<std::function<void()>> effects;
    std::vector<Handle> named;
  };

  static constexpr std::uint32_t smallest = 40;

  std::uint32_t below(std::size_t bound) { return random_() % bound; }
  std::uint32_t* model(const Run& run) { return model_.at(run.buffer.bits).data() + run.first; }

  Run pick(std::uint32_t count) {
    const Handle buffer = live_[below(live_.size())];
    return {buffer, below(model_.at(buffer.bits).size() - count + 1), count};
  }

  void create() {
    const Words words = random_words(smallest + below(100), random_());
    live_.push_back(t_.own(t_.device.create_buffer<std::uint32_t>({.data = words, .mapped = below(4) == 0})));
    model_[live_.back().bits] = words;
  }

  void destroy() {
    const auto doomed = live_.begin() + below(live_.size());
    dead_ = *doomed;
    model_.erase(dead_.bits);
    live_.erase(doomed);
  }

  void write() {
    const Run to = pick(below(smallest));
    const Words words = random_words(to.count, random_());
    t_.device.write(to.view(), words);
    std::ranges::copy(words, model(to));
  }

  void compare(Handle buffer) { t_.expect_equal(t_.device.read(buffer), model_.at(buffer.bits)); }

  void misuse(Script& script) {
    t_.expect_error(ErrorCode::invalid_handle, "", [&] { script.commands.dispatch(basics::increment, 1, dead_); });
    t_.expect_error(ErrorCode::out_of_range, "", [&] { script.commands.fill(pick(0).buffer.view(1, 1000)); });
  }

  void record(Script& script) {
    const std::uint32_t count = 1 + below(smallest);
    const Run a = pick(count);
    const Run b = pick(count);
    const Run to = pick(count);
    const std::uint32_t constant = random_();
    const auto add = [&](const std::vector<Run>& inputs, const std::function<void()>& record,
                         const std::function<std::uint32_t(std::uint32_t)>& result) {
      if (std::ranges::any_of(inputs, [&](const Run& input) { return input.overlaps(to); }))
        return t_.expect_error(ErrorCode::invalid_argument, "overlap", record);
      record();
      for (const Run& input : inputs) script.named.push_back(input.buffer);
      script.named.push_back(to.buffer);
      script.effects.emplace_back([this, to, result] {
        for (std::uint32_t i = 0; i < to.count; ++i) model(to)[i] = result(i);
      });
    };
    hal::Commands& commands = script.commands;
    switch (below(5)) {
      case 0:
        return add(
            {}, [&] { commands.fill(to.view(), constant); }, [=](std::uint32_t) { return constant; });
      case 1:
        return add(
            {a}, [&] { commands.copy(a.view(), to.view()); }, [this, a](std::uint32_t i) { return model(a)[i]; });
      case 2:
        return add(
            {}, [&] { commands.dispatch(basics::scramble, count, to.view(), salt_); },
            [this, to](std::uint32_t i) { return model(to)[i] * 3 + salt_.get(); });
      default:
        return add(
            {a, b}, [&] { commands.dispatch(basics::combine, count, a.view(), b.view(), to.view(), constant); },
            [this, a, b, constant](std::uint32_t i) { return model(a)[i] * 5 + model(b)[i] + constant; });
    }
  }

  void submit(Script& script) {
    if (!std::ranges::all_of(script.named, [&](Handle buffer) { return model_.contains(buffer.bits); })) {
      t_.expect_error(ErrorCode::invalid_handle, "destroyed", [&] { t_.device.submit(script.commands); });
      return forget(script);
    }
    for (std::uint32_t runs = 1 + below(3); runs > 0; --runs) {
      t_.device.submit(script.commands);
      for (const auto& effect : script.effects) effect();
      if (below(2) == 0) salt_.set(random_());
    }
  }

  static void forget(Script& script) {
    script.commands.clear();
    script.effects.clear();
    script.named.clear();
  }

  const Context& t_;
  std::mt19937 random_;
  std::vector<hal::Owned<Handle>> live_;
  std::map<std::uint64_t, Words> model_;
  Handle dead_;
  hal::Value<std::uint32_t> salt_;
  std::vector<Script> scripts_;
};

}  // namespace

CONFORMANCE(commands, random_sequences_match_a_model) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    RandomSequence sequence(t, seed);
    for (int step = 0; step < 500; ++step) sequence.step();
    sequence.finish();
  }
}

}  // namespace gimbal::conformance
