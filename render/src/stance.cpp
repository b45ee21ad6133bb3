#include "stance.hpp"

namespace gimbal::render::detail {
namespace {

Quat key_between(Quat a, Quat b, float t) {
  const float angle = std::acos(std::min(std::abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w), 1.0F));
  if (angle < 1e-2F) return mix(a, b, t);
  // These weights make the turn even, which a straight blend is not between keys that are far apart.
  const float to = std::sin(t * angle);
  return mix(a, b, to / (to + std::sin((1 - t) * angle)));
}

template <class T> T key_between(T a, T b, float t) { return a + (b - a) * t; }

template <class T> T weighted_sum(const std::array<T, 4>& terms, const std::array<float, 4>& weights) {
  return terms[0] * weights[0] + terms[1] * weights[1] + terms[2] * weights[2] + terms[3] * weights[3];
}

Quat weighted_sum(const std::array<Quat, 4>& terms, const std::array<float, 4>& weights) {
  const auto part = [&](float Quat::*of) {
    return weighted_sum(std::array{terms[0].*of, terms[1].*of, terms[2].*of, terms[3].*of}, weights);
  };
  return mix(Quat{part(&Quat::x), part(&Quat::y), part(&Quat::z), part(&Quat::w)}, {}, 0);
}

/// The cubic is Hermite's, as in appendix C of the glTF specification.
template <class T> T value_between(const Model::Key<T>& last, const Model::Key<T>& next, float time) {
  const float span = next.time - last.time;
  const float t = (time - last.time) / span;
  if (!last.slopes || !next.slopes) return key_between(last.value, next.value, t);

  const float eased = t * t * (3 - 2 * t);
  return weighted_sum(std::array{last.value, (*last.slopes)[1], next.value, (*next.slopes)[0]},
                      {1 - eased, span * t * (1 - t) * (1 - t), eased, span * t * t * (t - 1)});
}

template <class T> void sample_keys(const std::vector<Model::Key<T>>& keys, float time, T& value) {
  if (keys.empty()) return;
  const auto next =
      std::upper_bound(keys.begin(), keys.end(), time, [](float t, const auto& key) { return t < key.time; });
  const auto last = next == keys.begin() ? next : next - 1;
  value = next == last || next == keys.end() ? last->value : value_between(*last, *next, time);
}

}  // namespace

void take_rest(const Model& model, Stance& stance) {
  stance.resize(model.nodes.size());
  for (std::size_t i = 0; i < stance.size(); ++i) {
    stance[i].pose = model.nodes[i].pose;
    stance[i].scale = model.nodes[i].scale;
    stance[i].weights = model.nodes[i].weights;
  }
}

void take_clip(const Model& model, const ClipShare& share, Stance& stance) {
  const Model::Clip& clip = model.clips[share.clip];
  const double span = std::max(clip.seconds, 0.0F);
  const auto time = static_cast<float>(share.loops && span > 0 ? share.seconds - span * std::floor(share.seconds / span)
                                                               : std::clamp(share.seconds, 0.0, span));
  take_rest(model, stance);

  for (const Model::Channel& channel : clip.channels) {
    NodeStance& node = stance[channel.node];
    sample_keys(channel.positions, time, node.pose.position);
    sample_keys(channel.rotations, time, node.pose.rotation);
    sample_keys(channel.scales, time, node.scale);
    node.weights.resize(std::max(node.weights.size(), channel.weights.size()));
    for (std::size_t i = 0; i < channel.weights.size(); ++i) sample_keys(channel.weights[i], time, node.weights[i]);
  }
}

void move_towards(Stance& stance, const Stance& other, float share) {
  for (std::size_t i = 0; i < stance.size(); ++i) {
    NodeStance& node = stance[i];
    const NodeStance& goal = other[i];
    node.pose = {mix(node.pose.position, goal.pose.position, share),
                 key_between(node.pose.rotation, goal.pose.rotation, share)};
    node.scale = mix(node.scale, goal.scale, share);
    node.weights.resize(std::max(node.weights.size(), goal.weights.size()));
    for (std::size_t k = 0; k < node.weights.size(); ++k)
      node.weights[k] = key_between(node.weights[k], k < goal.weights.size() ? goal.weights[k] : 0, share);
  }
}

}  // namespace gimbal::render::detail
