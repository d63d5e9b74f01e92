#include "fuzz/generators.hpp"

#include <rapidcheck.h>

namespace cubicheck {
namespace {

namespace gen = rc::gen;
using Number = rc::Gen<std::int64_t>;

// The whole range from the first run on; shrinks towards `least`.
Number between(std::int64_t least, std::int64_t most) {
  return gen::resize(rc::kNominalSize, gen::inRange(least, most + 1));
}

// `usual`, or in `percent` of cases one of `others`. Shrinks towards `usual`.
Number usually(std::int64_t usual, std::int64_t percent, Number others) {
  return gen::shrink(gen::weightedOneOf<std::int64_t>(
                         {{100 - percent, gen::just(usual)}, {percent, std::move(others)}}),
                     [usual](std::int64_t value) {
                       return value == usual ? rc::Seq<std::int64_t>{} : rc::seq::just(usual);
                     });
}

template <class... Values>
Number any_of(Values... values) {
  return gen::element<std::int64_t>(std::int64_t{values}...);
}

// A fraction of the path's RTT, in thousandths. `on_path` turns it into a time.
rc::Gen<Time> share(Number thousandths) { return gen::construct<Time>(std::move(thousandths)); }

rc::Gen<Time> gaps(std::int64_t percent) {
  return share(usually(0, percent, gen::oneOf(between(1, 10), between(1, 500))));
}

// How often, in percent, each kind of trouble strikes. A schedule keeps one climate throughout, so
// long runs of one kind of trouble, and long runs without, are both likely.
struct Climate {
  std::int64_t loss;
  std::int64_t reordering;
  std::int64_t pauses;
  std::int64_t little_data;
  std::int64_t partial_acks;
  std::int64_t gaps;
  std::int64_t jitter;
};

rc::Gen<Step> steps(const Climate& climate) {
  return gen::build<Step>(
      gen::set(&Step::repeat, usually(1, 40, gen::oneOf(between(2, 8), between(2, 40)))),
      gen::set(&Step::idle,
               share(usually(0, climate.pauses, any_of(500, 4'000, 10'000, 3'000'000)))),
      gen::set(&Step::delay, gaps(climate.gaps)),
      gen::set(&Step::packets, usually(all_packets, climate.little_data, between(0, 8))),
      gen::set(&Step::size, gen::construct<Bytes>(usually(0, 5, between(40, 1200)))),
      gen::set(&Step::spacing, gaps(climate.gaps)),
      gen::set(&Step::lost, usually(0, climate.loss, any_of(1, 1, 1, 2, 2, 3, all_packets))),
      gen::set(&Step::held, usually(0, climate.reordering, any_of(1, 1, 2, all_packets))),
      gen::set(&Step::acked,
               usually(all_packets, climate.partial_acks, any_of(1, 1, 1, 2, 2, 3, 8, 0))),
      gen::set(&Step::rtt, share(usually(1'000, climate.jitter, between(500, 3'000)))),
      gen::set(&Step::expired, usually(0, 60, any_of(1, 2, all_packets))),
      gen::set(&Step::timer, share(between(0, 200))));
}

std::vector<rc::Gen<std::vector<Step>>> climates() {
  const auto lists = [](const Climate& climate) {
    return gen::scale(0.2, gen::container<std::vector<Step>>(steps(climate)));
  };
  return {
      lists({30, 15, 15, 25, 40, 40, 30}),  // a little of everything
      lists({75, 10, 2, 5, 60, 70, 10}),    // heavy loss
      lists({50, 50, 5, 20, 50, 50, 50}),   // reordering
      lists({15, 2, 30, 5, 15, 30, 20}),    // a bursty application
      lists({1, 1, 25, 2, 10, 20, 70}),     // a clean path with a changing delay
  };
}

Step on_path(Step step, Time path_rtt) {
  for (Time* time : {&step.idle, &step.delay, &step.spacing, &step.rtt, &step.timer}) {
    *time = path_rtt * time->value / 1'000;
  }
  return step;
}

}  // namespace

rc::Gen<Schedule> schedules() {
  const auto troubles = gen::join(gen::elementOf(climates()));
  const auto calms =
      gen::build<Step>(gen::set(&Step::delay, gaps(40)), gen::set(&Step::spacing, gaps(50)),
                       gen::set(&Step::acked, usually(all_packets, 40, between(1, 3))),
                       gen::set(&Step::rtt, share(usually(1'000, 30, between(500, 3'000)))));
  const Number path_rtts = usually(
      10'000, 80, gen::oneOf(any_of(100, 1'000, 100'000, 2'000'000), between(100, 300'000)));
  const Number packet_sizes =
      usually(1350, 50, gen::oneOf(any_of(1200, 1500), between(1200, 1500)));
  const Number stretches = usually(30'000'000, 40, any_of(1'000, 1'000'000, 604'800'000'000));

  return gen::map(gen::tuple(troubles, calms, path_rtts, packet_sizes, between(0, 1), stretches),
                  [](const auto& drawn) {
                    const auto& [trouble, calm, path_rtt, mss, hystart, stretch] = drawn;
                    Schedule schedule{.connection = {{mss}, {mss * 10}, hystart != 0},
                                      .calm = on_path(calm, {path_rtt}),
                                      .stretch = {stretch}};
                    for (const Step& step : trouble) {
                      schedule.steps.push_back(on_path(step, {path_rtt}));
                    }
                    return schedule;
                  });
}

}  // namespace cubicheck
