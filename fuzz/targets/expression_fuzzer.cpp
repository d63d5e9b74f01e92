// Any bytes are an idle rule or an InputError, and a rule stays in range at the clocks' extremes.

#include <cstdlib>

#include "base/errors.hpp"
#include "judge/subject.hpp"
#include "model/numbers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cubicheck;
  IdleRule rule;
  try {
    rule = variant_of({.idle_rule = {data, data + size}}).idle_rule;
  } catch (const InputError&) {
    return 0;
  }
  constexpr Time limit = IdleRule::saturation;
  for (const Time clock : {Time{}, max_time}) {
    for (const Time start : {Time{} - limit, Time{}, limit}) {
      const Time result = evaluate<Concrete>(rule, {max_time, start, clock, clock, clock});
      if (result > limit || result < Time{} - limit) {
        std::abort();
      }
    }
  }
  return 0;
}
