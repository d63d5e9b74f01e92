// Reading, writing and allocating memory through pointers, with the hazards of that.

#include <algorithm>

#include "smt/code/machine/machine.hpp"

namespace cubicheck::smt::code {

ObjectId Machine::lend(const Integer& size) {
  // No local lives for a billion others.
  constexpr ObjectId first = 1 << 24;
  next_local_ = next_local_ == 1 << 30 ? first : next_local_;
  heap.add(next_local_, size);
  return next_local_++;
}

// Each place that the pointer may name. An object with a source has one place for all offsets.
std::vector<Machine::Place> Machine::places(const Pointer& pointer, std::int64_t length,
                                            bool is_write) {
  constexpr Wide most_places = 512;
  const Integer& offset = pointer.offset;
  if (pointer.object.is(unknown_object) && mode_ != Mode::concrete) {
    refuse("an access through a pointer of unknown origin");
  }
  std::vector<Place> found;
  for (const ObjectId id : pointer.objects()) {
    const Integer is_it = is_equal(pointer.object, Integer::of(id));
    const Object* object = heap.find(id);
    if (object == nullptr || (is_write && object->is_constant)) {
      risk(is_it,
           id == null_object ? "an access through a null pointer"
                             : "an access through a bad pointer",
           false);
      continue;
    }
    const Integer last = object->size - Integer::of(length);
    risk(both(is_it, either(is_less(offset, {}), is_less(last, offset))), "an access out of bounds",
         false);
    if (object->source) {
      found.push_back({is_it, id, 0});
      continue;
    }
    const Wide step = std::max<Wide>(offset.stride, 1);
    const Wide first = offset.low >= 0 ? offset.low : floor_remainder(offset.low, step);
    const Wide most = std::min(offset.high, last.low);
    if ((most - first) / step > most_places) {
      refuse("an unknown index into more than 512 elements");
    }
    for (Wide at = first; at <= most; at += step) {
      found.push_back(
          {both(is_it, is_equal(offset, Integer::of(at))), id, static_cast<std::int64_t>(at)});
    }
  }
  return found;
}

Value Machine::load(const Pointer& pointer, Type type) {
  const std::size_t known_hazards = hazards.size();
  const std::vector<Place> found = places(pointer, type.size(), false);
  std::optional<Value> loaded;
  const Symbol* table =
      pointer.object.is_constant() ? program_.symbol(pointer.objects()[0]) : nullptr;
  if (hazards.size() > known_hazards && table != nullptr && type.kind != Type::Kind::pointer) {
    hazards.back().is_modelled = true;
    loaded = arithmetic.any(type);
  }
  for (const auto& [is_there, id, offset] : found) {
    for (const std::size_t loop : open_loops_) {
      loops[loop].reads.emplace(id, offset);
    }
    const Object& object = *heap.find(id);
    const Value value =
        object.source ? arithmetic.reinterpreted(object.source(arithmetic, pointer.offset), type)
                      : object.read(arithmetic, offset, type);
    loaded = loaded ? select(is_there, value, *loaded) : value;
  }
  return loaded ? *loaded : arithmetic.any(type);
}

void Machine::store(const Pointer& pointer, const Value& value) {
  const Type type = type_of(value);
  for (const auto& [is_there, id, offset] : places(pointer, type.size(), true)) {
    if (mode_ != Mode::concrete && is_allocation(id)) {
      writes.push_back({both(is_reached(), is_there).truth(), id, offset, place_});
    }
    Object& object = heap.change(id);
    object.write(
        arithmetic, offset,
        is_there.is(1) ? value : select(is_there, value, object.read(arithmetic, offset, type)));
  }
}

void Machine::copy(const Pointer& to, const Pointer& from, const Integer& length) {
  if (!length.is_constant() || length.low < 0) {
    refuse("a copy of unknown length");
  }
  const auto size = static_cast<std::int64_t>(length.low);
  const std::vector<Place> sources = size > 0 ? places(from, size, false) : std::vector<Place>{};
  if (sources.empty()) {
    return;
  }
  const Object source = *heap.find(sources[0].object);
  if (to.is_constant() && from.is_constant() && !source.source) {
    for (const Place& place : places(to, size, true)) {
      heap.change(place.object).copy(arithmetic, place.offset, source, sources[0].offset, size);
    }
    return;
  }
  std::vector<std::pair<std::int64_t, Value>> values;
  for (const auto& [offset, type] : source.spans(sources[0].offset, size)) {
    values.emplace_back(offset - sources[0].offset,
                        load(from.plus(offset - sources[0].offset), type));
  }
  for (const auto& [offset, value] : values) {
    store(to.plus(offset), value);
  }
}

void Machine::fill(const Pointer& to, const Integer& byte, const Integer& length) {
  if (!to.is_constant() || !byte.is_constant() || !length.is_constant() || length.low < 0) {
    refuse("a memset of an unknown place, value or length");
  }
  const auto size = static_cast<std::int64_t>(length.low);
  for (const Place& place : size > 0 ? places(to, size, true) : std::vector<Place>{}) {
    heap.change(place.object)
        .fill(arithmetic, place.offset, size, static_cast<std::uint8_t>(byte.low));
  }
}

Pointer Machine::allocate(const Integer& size, bool is_zeroed) {
  if (!may_allocate) {
    refuse("allocation outside create");
  }
  if (!size.is_constant() || !size.is_within(0, INT32_MAX) || path_.size() > path_at_call_) {
    refuse("an allocation that depends on the connection");
  }
  const ObjectId id = next_allocation_++;
  heap.add(id, size).fill(arithmetic, 0, is_zeroed ? static_cast<std::int64_t>(size.low) : 0, 0);
  return Pointer::to(id);
}

void Machine::forget_allocations() {
  while (is_allocation(next_allocation_ - 1)) {
    heap.remove(--next_allocation_);
  }
}

void Machine::release(const Pointer& pointer) {
  if (!may_allocate || !pointer.is_constant() || path_.size() > path_at_call_) {
    refuse("freeing memory in an event, or under a condition");
  }
  const auto id = static_cast<ObjectId>(pointer.object.low);
  if (is_allocation(id) && heap.find(id) != nullptr && pointer.offset.is(0)) {
    heap.remove(id);
  } else if (id != null_object) {
    risk(Integer::of(1, 1), "freeing what is not allocated", false);
  }
}

}  // namespace cubicheck::smt::code
