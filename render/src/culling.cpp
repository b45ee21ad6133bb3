#include "culling.hpp"

#include "prefetch.hpp"

#include <gimbal/support/parallel.hpp>
#include <gimbal/support/rounding.hpp>

namespace gimbal::render::detail {

namespace {

constexpr int first_seen = max_cascades;
constexpr int dropped = 2 * max_cascades + 1;
constexpr std::size_t block_size = 64;
constexpr std::size_t most_sorted = 4096;

/// Bounding spheres side by side, which lets the compiler test several at once.
struct Spheres {
  std::array<float, block_size> x, y, z, radius;
};

void classify(const FrameUniforms& u, const Spheres& spheres, bool casts, std::uint8_t* buckets) {
  const std::array<float, 16> view = u.view.m, sun = u.sun_view.m;
  const Vec2 slope = u.tan_half_fov;
  const Vec2 secant{std::sqrt(1 + slope.x * slope.x), std::sqrt(1 + slope.y * slope.y)};
  std::array<float4, max_cascades> cascades = u.cascades;
  for (std::size_t c = 0; c < max_cascades; ++c)
    cascades[c].z = casts && static_cast<float>(c) < u.cascade_count ? 1 / cascades[c].z : -INFINITY;

  // A loop of a fixed length with no branch, into memory that nothing aliases, is what a compiler vectorises even at
  // -O2.
  std::array<std::uint8_t, block_size> found;
  for (std::size_t i = 0; i < block_size; ++i) {
    const float x = spheres.x[i], y = spheres.y[i], z = spheres.z[i], radius = spheres.radius[i];
    const auto row = [&](const std::array<float, 16>& m, std::size_t r) {
      return m[r] * x + m[4 + r] * y + m[8 + r] * z + m[12 + r];
    };
    const float depth = -row(view, 2);
    const int seen = int(std::abs(row(view, 0)) <= depth * slope.x + radius * secant.x) &
                     int(std::abs(row(view, 1)) <= depth * slope.y + radius * secant.y);
    const float sun_x = row(sun, 0), sun_y = row(sun, 1);
    const auto misses = [&](const float4& cascade) {
      return int(!(std::max(std::abs(sun_x - cascade.x), std::abs(sun_y - cascade.y)) <= cascade.z + radius));
    };
    const int past_0 = misses(cascades[0]), past_1 = past_0 & misses(cascades[1]);
    const int past_2 = past_1 & misses(cascades[2]), past_3 = past_2 & misses(cascades[3]);
    const int first = past_0 + past_1 + past_2 + past_3;
    const int unseen = first_seen - 1 - first + (-past_3 & (dropped + 1));
    found[i] = static_cast<std::uint8_t>(unseen + (-seen & (first_seen + first - unseen)));
  }
  std::copy_n(found.begin(), block_size, buckets);
}

/// `begin` is the start of a block.
void classify_range(const Frame& frame, const Batch& batch, std::size_t begin, std::size_t end, bool casts,
                    std::uint8_t* buckets) {
  const float radius = bounding_radius(frame.data, batch);
  Spheres spheres{};

  // From the end, which was posed last, to the start, which is placed first: both are then still in the cache.
  for (std::size_t block = divide_up(end, block_size); block-- > begin / block_size;) {
    const std::size_t first = block * block_size;
    const std::size_t count = std::min(block_size, end - first);
    for (std::size_t i = 0; i < count; ++i) {
      const PackedInstance& instance = batch.instances[first + i];
      prefetch(&instance, -static_cast<std::intptr_t>(2 * block_size * sizeof instance));
      spheres.x[i] = instance.pose.position.x;
      spheres.y[i] = instance.pose.position.y;
      spheres.z[i] = instance.pose.position.z;
      spheres.radius[i] = radius * largest_scale(instance);
    }
    classify(frame.uniforms, spheres, casts, buckets + first);
  }
}

using Counts = std::array<std::uint32_t, dropped + 1>;

/// Whole blocks are compared with each bucket in turn, which is vectorised, and waits on no counter in memory.
Counts count_buckets(std::span<const std::uint8_t> buckets) {
  Counts counts{};
  for (; buckets.size() >= block_size; buckets = buckets.subspan(block_size))
    for (std::uint8_t bucket = 0; bucket < dropped; ++bucket) {
      std::uint8_t count = 0;
      for (std::size_t i = 0; i < block_size; ++i) count += buckets[i] == bucket ? 1 : 0;
      counts[bucket] += count;
    }
  for (const std::uint8_t bucket : buckets) ++counts[bucket];
  return counts;
}

}  // namespace

std::uint32_t Culler::cull(Frame& frame, std::span<PackedInstance> kept) {
  const SceneData& data = frame.data;
  instances_ = kept;
  used_ = 0;

  // Room for everything now, so that nothing is allocated when the camera or the bodies move.
  buckets_.resize(data.locations.size() + block_size);
  const auto reset = [](auto& list, std::size_t capacity) {
    list.clear();
    if (list.capacity() < capacity) list.reserve(capacity + capacity / 2);
  };
  std::size_t blending = 0;
  for (const Batch& batch : data.batches)
    if (!batch.ids.empty() && blends(data.materials[batch.key.material].material)) blending += batch.ids.size();
  reset(opaque, data.batches.size());
  for (std::vector<Run>& runs : casters) reset(runs, data.batches.size());
  reset(transparent, blending);
  reset(blended_, blending);

  for (std::uint32_t index = 0; index < data.batches.size(); ++index) {
    const Batch& batch = data.batches[index];
    if (batch.ids.empty() || data.meshes[batch.key.mesh].corner_count() == 0) continue;
    const Material& material = data.materials[batch.key.material].material;
    gimbal::detail::for_ranges(batch.instances.size(), [&](std::size_t begin, std::size_t end) {
      classify_range(frame, batch, begin, end, casts_shadow(material), buckets_.data());
    });
    if (blends(material))
      gather_blended(frame, batch, index);
    else
      place_opaque(frame, batch, index);
  }

  place_blended(data);
  frame.stats.visible_instances = blended_.size();
  for (const Run& run : opaque) frame.stats.visible_instances += run.count;
  return used_;
}

void Culler::place_opaque(const Frame& frame, const Batch& batch, std::uint32_t batch_index) {
  const std::span<const std::uint8_t> buckets(buckets_.data(), batch.instances.size());
  const Counts counts = count_buckets(buckets);
  Counts start{};
  start[0] = used_;
  for (int bucket = 0; bucket < dropped; ++bucket) start[bucket + 1] = start[bucket] + counts[bucket];
  used_ = start[dropped];

  Counts next = start;
  const PackedInstance* from = batch.instances.data();
  PackedInstance* to = instances_.data();
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i] == dropped) continue;
    PackedInstance& place = to[next[buckets[i]]++];
    prefetch(&from[i]);
    prefetch(&place);
    place = from[i];
  }

  // A software driver shades a pixel so slowly that it pays to draw what is near first, and hide the rest.
  if (frame.device.info().kind == hal::DeviceKind::software && buckets.size() <= most_sorted)
    for (int bucket = first_seen; bucket < dropped; ++bucket)
      std::ranges::sort(to + start[bucket], to + start[bucket + 1], {}, [&](const PackedInstance& instance) {
        const Vec3 away = instance.pose.position - frame.camera.position;
        return dot(away, away);
      });

  const auto add_run = [&](std::vector<Run>& runs, int first, int end) {
    if (start[end] > start[first]) runs.push_back({batch_index, start[first], start[end] - start[first]});
  };
  add_run(opaque, first_seen, dropped);
  for (int c = 0; c < first_seen; ++c) add_run(casters[c], first_seen - 1 - c, first_seen + 1 + c);
}

void Culler::gather_blended(const Frame& frame, const Batch& batch, std::uint32_t batch_index) {
  const Vec3 center = frame.data.meshes[batch.key.mesh].bounds.center();
  for (std::uint32_t i = 0; i < batch.instances.size(); ++i) {
    const Vec3 away = batch.instances[i].pose * (center * batch.instances[i].scale) - frame.camera.position;
    if (buckets_[i] != dropped && !std::isnan(dot(away, away))) blended_.push_back({dot(away, away), batch_index, i});
  }
}

void Culler::place_blended(const SceneData& data) {
  std::sort(blended_.begin(), blended_.end(), [](const Blended& a, const Blended& b) {
    return std::tie(b.distance, a.batch, a.index) < std::tie(a.distance, b.batch, b.index);
  });
  for (const Blended& item : blended_) {
    if (transparent.empty() || transparent.back().batch != item.batch) transparent.push_back({item.batch, used_, 0});
    ++transparent.back().count;
    instances_[used_++] = data.batches[item.batch].instances[item.index];
  }
}

}  // namespace gimbal::render::detail
