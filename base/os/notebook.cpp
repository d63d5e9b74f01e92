#include "base/os/notebook.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <new>
#include <system_error>

namespace cubicheck::os {
namespace {

// A whole number of pages on every machine.
constexpr std::size_t least_capacity = std::size_t{1} << 16U;

[[noreturn]] void cannot_keep_notes(int error) {
  throw std::system_error{error, std::generic_category(), "cannot keep the controller's trace"};
}

void* mapped(std::size_t bytes, int flags, int file, std::size_t offset) {
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, static_cast<off_t>(offset));
  if (memory == MAP_FAILED) {
    cannot_keep_notes(errno);
  }
  return memory;
}

}  // namespace

struct Shelf::Index {
  std::array<Place, 4096> places;
  // How much of `pages_` has been handed out.
  std::atomic<std::size_t> end;
  std::atomic<int> exit_status = -1;
};

Shelf::Shelf()
    : index_(new(mapped(sizeof(Index), MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Index{}),
      pages_(memfd_create("notebooks", MFD_CLOEXEC)) {
  if (pages_ < 0) {
    cannot_keep_notes(errno);
  }
}

Shelf::~Shelf() {
  close(pages_);
  munmap(index_, sizeof(Index));
}

std::span<Shelf::Place> Shelf::places() const { return index_->places; }

std::atomic<int>& Shelf::exit_status() const { return index_->exit_status; }

std::string Shelf::read(const Place& place) const {
  std::string text(std::min(place.size.load(), index_->end.load()), '\0');
  const ssize_t size = pread(pages_, text.data(), text.size(), static_cast<off_t>(place.offset));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return text;
}

Notebook::Notebook(Shelf* shelf) : shelf_(shelf) {
  if (shelf_ == nullptr) {
    return;
  }
  const auto place = std::ranges::find_if(
      shelf_->places().begin(), shelf_->places().end(),
      [](Shelf::Place& candidate) { return !candidate.is_taken.exchange(true); });
  if (place == shelf_->places().end()) {
    cannot_keep_notes(EMFILE);
  }
  place_ = &*place;
  if (place_->capacity > 0) {
    bytes_ = map(place_->offset, place_->capacity);
  }
}

Notebook::~Notebook() {
  clear();
  munmap(bytes_, place_->capacity);
  place_->is_taken = false;
}

char* Notebook::map(std::size_t offset, std::size_t capacity) const {
  return static_cast<char*>(shelf_ != nullptr
                                ? mapped(capacity, MAP_SHARED, shelf_->pages_, offset)
                                : mapped(capacity, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void Notebook::grow(std::size_t needed) {
  const std::size_t capacity = std::max(std::bit_ceil(needed), least_capacity);
  std::size_t offset = 0;
  if (shelf_ != nullptr) {
    offset = shelf_->index_->end.fetch_add(capacity);
    // Unlike ftruncate, this cannot undo what another thread has just added.
    if (fallocate(shelf_->pages_, 0, static_cast<off_t>(offset + capacity - 1), 1) != 0) {
      cannot_keep_notes(errno);
    }
  }
  char* const grown = map(offset, capacity);
  std::copy_n(bytes_, place_->size.load(), grown);
  place_->offset = offset;
  madvise(bytes_, place_->capacity, MADV_REMOVE);
  munmap(bytes_, place_->capacity);
  place_->capacity = capacity;
  bytes_ = grown;
}

}  // namespace cubicheck::os
