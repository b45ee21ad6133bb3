#include "allocations.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::uint64_t calls_to_new = 0;
}

namespace gimbal::test {
std::uint64_t allocations() { return calls_to_new; }
}  // namespace gimbal::test

// AddressSanitizer has its own of this form too, whose memory `free` must not be given.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++calls_to_new;
  return std::malloc(size + (size == 0));
}
void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
