#include "counter.hpp"

#include <cstdlib>
#include <new>

static thread_local std::size_t calls = 0;

std::size_t allocations() { return calls; }

void* operator new(std::size_t size) {
  ++calls;
  if (void* memory = std::malloc(size + (size == 0))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
