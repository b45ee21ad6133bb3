#include "allocations.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::uint64_t calls_to_new = 0;
}

std::uint64_t gimbal::link::fixtures::allocations() { return calls_to_new; }

void* operator new(std::size_t size) {
  ++calls_to_new;
  if (void* memory = std::malloc(size ? size : 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
