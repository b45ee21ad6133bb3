#include "gltf_file.hpp"

namespace gimbal::render::detail {
namespace {

/// The keys of one sampler. A step is two keys at one time.
class KeyReader {
public:
  KeyReader(GltfFile& file, const tinygltf::AnimationSampler& sampler)
      : file_(file),
        output_(sampler.output),
        times_(file.elements(sampler.input, 1)),
        cubic_(sampler.interpolation == "CUBICSPLINE"),
        steps_(sampler.interpolation == "STEP") {
    require(cubic_ || steps_ || sampler.interpolation == "LINEAR", "a clip has the unknown interpolation '{}'",
            sampler.interpolation);
    require(times_.count > 0, "a clip's sampler has no keys");
    file.spend(times_.count);
    for (std::size_t i = 0; i < times_.count; ++i)
      require(std::isfinite(times_.at(i)) && (i == 0 || times_.at(i) >= times_.at(i - 1)),
              "the times of a clip's keys do not rise");
  }

  float end() const { return times_.real(times_.count - 1); }

  std::vector<Model::Key<Vec3>> vectors() const {
    const Elements& values = file_.elements(output_, 3);
    return keys<Vec3>(values, 1, [&](std::size_t i) { return values.vec3(i); });
  }

  std::vector<Model::Key<Quat>> rotations() const {
    const Elements& values = file_.elements(output_, 4);
    std::vector<Model::Key<Quat>> found = keys<Quat>(values, 1, [&](std::size_t i) { return values.quat(i); });
    for (Model::Key<Quat>& key : found) key.value = mix(key.value, {}, 0);
    return found;
  }

  /// Each value of a key is a run, with a weight for every morph.
  std::vector<std::vector<Model::Key<float>>> weights() const {
    const Elements& values = file_.elements(output_, 1);
    const std::size_t morphs = std::max<std::size_t>(values.count / values_a_morph(), 1);
    std::vector<std::vector<Model::Key<float>>> found;
    for (std::size_t morph = 0; morph < morphs; ++morph)
      found.push_back(keys<float>(values, morphs, [&](std::size_t i) { return values.real(i * morphs + morph); }));
    return found;
  }

private:
  std::size_t values_a_morph() const { return times_.count * (cubic_ ? 3 : 1); }

  template <class T, class Read>
  std::vector<Model::Key<T>> keys(const Elements& values, std::size_t run, Read read) const {
    require(values.count == values_a_morph() * run, "a clip has {} values for {} keys", values.count, times_.count);
    file_.spend(times_.count * sizeof(T));
    const auto finite = [&](std::size_t i) {
      const T value = read(i);
      if constexpr (std::is_same_v<T, float>)
        require(std::isfinite(value), "a clip's key is not finite");
      else
        require(is_finite(value), "a clip's key is not finite");
      return value;
    };

    std::vector<Model::Key<T>> found;
    for (std::size_t i = 0; i < times_.count; ++i) {
      if (steps_ && i > 0) found.push_back({times_.real(i), found.back().value});
      found.push_back({times_.real(i), finite(cubic_ ? 3 * i + 1 : i)});
      if (cubic_) found.back().slopes = {finite(3 * i), finite(3 * i + 2)};
    }
    return found;
  }

  GltfFile& file_;
  int output_;
  const Elements& times_;
  bool cubic_, steps_;
};

}  // namespace

void read_gltf_clips(GltfFile& file, const std::vector<std::uint32_t>& node_at, Draft& draft) {
  for (const tinygltf::Animation& source : file.gltf.animations) {
    Model::Clip& clip = draft.model.clips.emplace_back(Model::Clip{source.name});
    std::map<std::uint32_t, Model::Channel> channels;
    for (const tinygltf::AnimationChannel& track : source.channels) {
      if (track.target_node == -1) continue;  // Its target is an extension's.
      const std::uint32_t node = item(node_at, track.target_node, "node");
      Model::Channel& channel = channels.try_emplace(node, Model::Channel{node}).first->second;
      const KeyReader keys(file, item(source.samplers, track.sampler, "sampler"));
      clip.seconds = std::max(clip.seconds, keys.end());

      if (track.target_path == "translation")
        channel.positions = keys.vectors();
      else if (track.target_path == "rotation")
        channel.rotations = keys.rotations();
      else if (track.target_path == "scale")
        channel.scales = keys.vectors();
      else if (track.target_path == "weights")
        channel.weights = keys.weights();
      else
        draft.warn(fmt::format("what a clip does to '{}' is left out", track.target_path));
    }
    for (auto& [node, channel] : channels) clip.channels.push_back(std::move(channel));
  }
}

}  // namespace gimbal::render::detail
