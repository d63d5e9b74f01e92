#include <gmock/gmock.h>

#include "formats/trace_file.hpp"
#include "fuzz/examiner.hpp"
#include "fuzz/frugal_controller.hpp"
#include "fuzz/long_calm.hpp"
#include "fuzz/minimize.hpp"
#include "model/model_controller.hpp"

namespace cubicheck {
namespace {

// The model, with a count of its events. From `collapses_at` on, its window is one byte.
class CountedModel final : public Controller {
 public:
  const Observation<>& start(const Connection<>& connection) override {
    return model_.start(connection);
  }
  const Observation<>& on(const Event& event) override {
    ++events;
    return event.now < collapses_at ? model_.on(event) : collapsed_;
  }
  [[nodiscard]] Features features() const override { return model_.features(); }

  std::int64_t events = 0;
  Time collapses_at = max_time;

 private:
  ModelController<> model_{variant_of({.idle_rule = "last-sent"})};
  Observation<> collapsed_{.cwnd = 1_bytes};
};

TEST(FrugalController, MinimizingGivesTheSameTraceForFewerEvents) {
  const Criteria criteria{{*find_property("no-future-boundary")}};
  const Schedule schedule{.steps = {{.repeat = 2}, {.lost = 3, .rtt = 12'345_us}, {.repeat = 3}}};
  const Subject subject{.name = "counted"};
  CountedModel direct;
  CountedModel spared;
  FrugalController frugal{spared};

  const std::optional<Trace> expected = minimize(subject, direct, criteria, schedule);
  const std::optional<Trace> actual = minimize(subject, frugal, criteria, schedule);
  ASSERT_TRUE(expected && actual);
  EXPECT_EQ(to_jsonl(*actual), to_jsonl(*expected));
  EXPECT_LT(spared.events, direct.events * 3 / 4);
}

TEST(LongCalm, AViolationBeyondAPropertysOwnCalmIsMinimizedToAScheduleThatShowsIt) {
  const Criteria criteria{{*find_property("minimum-window")}};
  const Schedule only_calm;
  const Subject subject{.name = "collapses"};
  CountedModel controller;
  controller.collapses_at = 30_ms;
  ASSERT_FALSE(minimize(subject, controller, criteria, only_calm));

  const std::optional<Trace> trace = minimize_found(subject, controller, criteria, only_calm);
  ASSERT_TRUE(trace && trace->schedule);
  EXPECT_TRUE((Examiner{controller, criteria}.run(*trace->schedule)[0].violation));
}

}  // namespace
}  // namespace cubicheck
