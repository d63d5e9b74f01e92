#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cubicheck::os {

// Memory that a process shares with those that it forks later, and that outlives them.
class Shelf {
 public:
  // Where one notebook is. Each has a cache line of its own, since each has a thread of its own.
  struct alignas(64) Place {
    std::atomic<bool> is_taken;
    // Odd during a call into the user's code.
    std::atomic<std::uint64_t> crossings;
    std::atomic<std::size_t> offset;
    std::atomic<std::size_t> size;
    std::size_t capacity;
  };

  Shelf();
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  [[nodiscard]] std::span<Place> places() const;
  // What the notebook there holds.
  [[nodiscard]] std::string read(const Place& place) const;
  // Negative until the writing process says with which status it means to exit.
  [[nodiscard]] std::atomic<int>& exit_status() const;

 private:
  friend class Notebook;
  struct Index;

  Index* index_;
  int pages_;
};

// Bytes that only grow, or start again. On a shelf, they can be read after their writer has died.
class Notebook {
 public:
  // With no shelf, it is ordinary memory.
  explicit Notebook(Shelf* shelf);
  Notebook(const Notebook&) = delete;
  Notebook& operator=(const Notebook&) = delete;
  ~Notebook();

  [[nodiscard]] std::string_view text() const { return {bytes_, place_->size}; }
  void clear() { place_->size.store(0, std::memory_order_release); }

  // `write` gets room for `most` bytes, and returns the end of those that it wrote.
  template <class Write>
  void append(std::size_t most, const Write& write) {
    const std::size_t size = place_->size.load(std::memory_order_relaxed);
    if (size + most > place_->capacity) {
      grow(size + most);
    }
    place_->size.store(static_cast<std::size_t>(write(bytes_ + size) - bytes_),
                       std::memory_order_release);
  }

  // For as long as this lives, the thread is in the user's code, on this notebook's business.
  class Call {
   public:
    explicit Call(Notebook& notebook) : crossings_(notebook.place_->crossings) { cross(true); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { cross(false); }

    [[nodiscard]] static bool is_on_this_thread() { return is_in_call; }

   private:
    // Only this thread writes it, so it needs no locked instruction.
    void cross(bool inwards) {
      is_in_call = inwards;
      crossings_.store(crossings_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }

    static inline thread_local bool is_in_call = false;
    std::atomic<std::uint64_t>& crossings_;
  };

 private:
  [[nodiscard]] char* map(std::size_t offset, std::size_t capacity) const;
  void grow(std::size_t needed);

  Shelf::Place own_place_{};
  Shelf* shelf_;
  Shelf::Place* place_ = &own_place_;
  char* bytes_ = nullptr;
};

}  // namespace cubicheck::os
