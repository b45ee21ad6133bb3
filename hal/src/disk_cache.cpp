// A cache file holds a checksum of its key and payload, then the payload. One that fails the check is compiled again.
#include <gimbal/hal/backend.hpp>
#include <gimbal/support/fail.hpp>
#include <gimbal/support/files.hpp>
#include <gimbal/support/system.hpp>

#include <cstring>

namespace gimbal::hal::backend {
namespace {

constexpr std::uint64_t largest_cache_file = 256U << 20;

std::filesystem::path cache_folder() {
  if (const std::string chosen = gimbal::detail::environment("GIMBAL_CACHE"); !chosen.empty()) return utf8_path(chosen);
  const std::filesystem::path user = gimbal::detail::user_cache_folder();
  return user.empty() ? user : user / "gimbal";
}

std::uint64_t cache_checksum(std::string_view key, std::span<const std::byte> payload) {
  // Seeded apart from the file's name, so two keys would have to collide in both hashes.
  const std::uint64_t seed = detail::hash_text(key, key.size());
  return detail::hash_text({reinterpret_cast<const char*>(payload.data()), payload.size()}, seed);
}

}  // namespace

std::vector<std::byte> cached(std::string_view key, const std::function<std::vector<std::byte>()>& compile) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return compile();
  const std::string path = utf8_text(folder / fmt::format("{:016x}.v1", detail::hash_text(key)));
  std::uint64_t checksum = 0;
  try {
    const std::vector<std::byte> file = gimbal::detail::read_file(path, largest_cache_file);
    if (file.size() >= sizeof checksum) {
      std::memcpy(&checksum, file.data(), sizeof checksum);
      const auto payload = std::span(file).subspan(sizeof checksum);
      if (checksum == cache_checksum(key, payload)) return {payload.begin(), payload.end()};
    }
  } catch (const Error&) {
    // Not cached yet.
  }

  std::vector<std::byte> payload = compile();
  checksum = cache_checksum(key, payload);
  std::vector<std::byte> file(sizeof checksum + payload.size());
  std::memcpy(file.data(), &checksum, sizeof checksum);
  std::copy(payload.begin(), payload.end(), file.begin() + sizeof checksum);
  try {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    gimbal::detail::write_file(path, file);
  } catch (const Error&) {
    // A cache that cannot be written only costs time.
  }
  return payload;
}

}  // namespace gimbal::hal::backend
