#include <gimbal/hal/handles.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>

namespace gimbal::hal::detail {

ByteView narrow(ByteView whole, std::uint64_t first, std::uint64_t count, std::uint64_t element_size) {
  const std::uint64_t skipped = byte_size(first, element_size);
  const std::uint64_t size = count == rest ? rest : byte_size(count, element_size);
  const std::uint64_t offset = std::min(whole.offset + skipped, past_any_buffer);

  // Only the device knows where a buffer ends, so an open-ended view is checked where it is used.
  if (whole.size == rest) return {whole.buffer, offset, size};
  if (skipped > whole.size || (size != rest && size > whole.size - skipped)) {
    fail(ErrorCode::out_of_range, "a view of {} elements from element {} is out of range: its parent view has {}",
         count == rest ? 0 : count, first, whole.size / element_size);
  }
  return {whole.buffer, offset, size == rest ? whole.size - skipped : size};
}

}  // namespace gimbal::hal::detail
