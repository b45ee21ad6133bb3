// SplitMix64 (Steele, Lea and Flood, 2014).
#include <gimbal/ml/environment.hpp>

#include <cmath>
#include <numbers>

namespace gimbal::rl {

Noise::Noise(std::uint64_t seed, std::uint64_t stream) : state_(seed) {
  state_ = bits() ^ stream;
  state_ = bits();
}

std::uint64_t Noise::bits() {
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
  return mixed ^ mixed >> 31;
}

float Noise::uniform(float low, float high) {
  return low + (high - low) * (static_cast<float>(bits() >> 40) * 0x1p-24F);
}

float Noise::normal() {
  const float radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi_v<float> * uniform());
}

}  // namespace gimbal::rl
