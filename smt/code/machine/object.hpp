#pragma once

#include <functional>
#include <map>

#include "smt/code/machine/value.hpp"

namespace cubicheck::smt::code {

enum class Allocator : std::uint8_t { c, cpp, rust };

// One allocation, global or local: the values that were last written to it, by offset. What no
// value covers is unknown, but is no hazard to read.
class Object {
 public:
  struct Span {
    std::int64_t offset = 0;
    Type type;
  };

  // Both offsets are constants that lie within it.
  [[nodiscard]] Value read(Arithmetic& arithmetic, std::int64_t offset, Type type) const;
  void write(Arithmetic& arithmetic, std::int64_t offset, const Value& value);
  void fill(Arithmetic& arithmetic, std::int64_t offset, std::int64_t length, std::uint8_t byte);
  void copy(Arithmetic& arithmetic, std::int64_t offset, const Object& from,
            std::int64_t from_offset, std::int64_t length);
  // Makes a stretch unset.
  void spoil(Arithmetic& arithmetic, std::int64_t offset, std::int64_t length);
  // Gives all that is unset some value, as it has once the compiler can no longer see it.
  void freeze(Arithmetic& arithmetic);
  [[nodiscard]] bool points_to(ObjectId id) const;
  [[nodiscard]] bool may_have_unset() const { return may_have_unset_; }

  // A stretch as values of their own types, and as words where it has none.
  [[nodiscard]] std::vector<Span> spans(std::int64_t offset, std::int64_t length) const;
  // Where it may differ from another state of the same object.
  [[nodiscard]] std::vector<Span> differences(const Object& other) const;

  Integer size;
  std::int64_t alignment = 1;
  // Of an allocation, which only the same one may free.
  Allocator allocator = Allocator::c;
  bool is_constant = false;
  // A local that can be out of scope. The byte past its end is 1 while it is not, so that paths and
  // loops follow that as they do any other.
  bool has_scope = false;
  // If set, it has no content of its own, and this gives the 64-bit word at any offset.
  using Source = std::function<Integer(Arithmetic&, const Integer& offset)>;
  Source source;

 private:
  struct Piece {  // NOLINT(bugprone-exception-escape): moving a Z3 term is not noexcept.
    std::int64_t length = 0;
    Value value;
    // The value is one byte, repeated.
    bool is_fill = false;
  };
  using Pieces = std::map<std::int64_t, Piece>;

  [[nodiscard]] Pieces::const_iterator first_reaching(std::int64_t offset) const;
  [[nodiscard]] const Piece* piece_at(std::int64_t offset, std::int64_t& start) const;
  [[nodiscard]] Pieces slice(Arithmetic& arithmetic, std::int64_t from, std::int64_t to) const;
  void clear(Arithmetic& arithmetic, std::int64_t from, std::int64_t to);

  Pieces pieces_;
  bool may_have_unset_ = false;
};

}  // namespace cubicheck::smt::code
