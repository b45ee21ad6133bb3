#pragma once

#include <cstddef>
#include <functional>

namespace gimbal::detail {

/// Calls `work(begin, end)` on ranges that cover 0 to `count`, and returns when all are done. A loop of 32,768 or more
/// is shared among up to 4 threads, or as many as GIMBAL_THREADS says: it is for walks over more than one core
/// cannot fetch from memory quickly enough. Ranges start at multiples of 64. It throws what `work` threw.
void share_loop(std::size_t count, const std::function<void(std::size_t begin, std::size_t end)>& work);

/// The same, with no allocation whatever `work` holds.
template <class Work> void for_ranges(std::size_t count, const Work& work) { share_loop(count, std::cref(work)); }

/// Whether a loop of this length would be shared.
bool is_shared_loop(std::size_t count);

}  // namespace gimbal::detail
