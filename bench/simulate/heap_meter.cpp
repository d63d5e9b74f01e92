#include "bench/simulate/heap_meter.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

// Off while anything is timed, so that ns-3, which allocates far more, pays nothing for it.
thread_local bool is_metering = false;
thread_local std::int64_t held = 0;
thread_local std::int64_t peak = 0;

}  // namespace

void* operator new(std::size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr) {
    throw std::bad_alloc{};
  }
  if (is_metering) {
    held += static_cast<std::int64_t>(malloc_usable_size(block));
    peak = std::max(peak, held);
  }
  return block;
}

void operator delete(void* block) noexcept {
  if (is_metering) {
    held -= static_cast<std::int64_t>(malloc_usable_size(block));
  }
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

std::int64_t cubicheck::bench::peak_heap_bytes(const std::function<void()>& work) {
  held = peak = 0;
  is_metering = true;
  work();
  is_metering = false;
  return peak;
}
