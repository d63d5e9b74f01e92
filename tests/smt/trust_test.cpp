// The reasons to believe a proof. Each check is also shown to fail.

#include <gmock/gmock.h>

#include <random>

#include "formats/scenario.hpp"
#include "network/flight.hpp"
#include "network/simulator/download.hpp"
#include "smt/assumptions.hpp"
#include "smt/induction.hpp"
#include "smt/witness.hpp"
#include "tests/support/program.hpp"
#include "tests/support/proof_assumptions.hpp"
#include "tests/support/story.hpp"

namespace cubicheck::smt {
namespace {

using test::run_model;
using test::seeded_schedule;
using ::testing::HasSubstr;

Deadline in_ten_minutes() { return Deadline::clock::now() + std::chrono::minutes{10}; }

std::vector<ModelOptions> every_model() {
  std::vector<ModelOptions> models{
      {.algorithm = Algorithm::reno},
      {.idle_rule = "last-event", .shift_all_origins = true},
      {.idle_rule = "max(last_loss + 700, now - 30000)", .shift_all_origins = true}};
  for (const NamedIdleRule& rule : named_idle_rules) {
    models.push_back({.idle_rule = std::string{rule.name}});
  }
  return models;
}

class SymbolicStep {
 public:
  explicit SymbolicStep(const Variant& variant) : relation_(variant, {}) {
    solver_.add(relation_.assumptions);
    solver_.add(relation_.facts);
    solver_.add(relation_.updates);
  }

  bool admits(const World<Concrete>& before, const Move<Concrete>& move,
              const World<Concrete>& after) {
    solver_.push();
    solver_.add((equal(relation_.before, before) && equal(relation_.move, move) &&
                 equal(relation_.after, after))
                    .expr());
    const bool is_admitted = solver_.find(true).has_value();
    solver_.pop();
    return is_admitted;
  }

 private:
  TermScope scope_;
  Relation relation_;
  Solver solver_{in_ten_minutes()};
};

TEST(Trust, TheSymbolicStepAdmitsTheConcreteStep) {
  std::mt19937 random;
  unsigned seed = 0;
  int checked = 0;
  for (const ModelOptions& model : every_model()) {
    const Variant variant = variant_of(model);
    SymbolicStep symbolic{variant};
    for (const int enough = checked + 1'112; checked < enough;) {
      const Schedule schedule = seeded_schedule(++seed);
      const History history = run_model(model, schedule);
      World<Concrete> world = initial_world(variant, schedule.connection);
      for (std::size_t i = 0; i < history.size(); ++i) {
        for_each_move(history.event(i), [&](const Move<Concrete>& move) {
          const World<Concrete> next = successor(variant, {}, world, move).world;
          if (random() % (move.is_loss ? 8 : 64) == 0) {
            EXPECT_TRUE(symbolic.admits(world, move, next))
                << model.idle_rule << ", seed " << seed << ", event " << i;
            ++checked;
          }
          world = next;
        });
        ASSERT_EQ(world.model.cwnd, history.seen(i).cwnd);
      }
    }
  }
  EXPECT_GE(checked, 10'000);
}

TEST(Trust, TheSymbolicStepRefusesAnotherRulesStep) {
  const Variant old_rule = variant_of({.idle_rule = "last-sent"});
  SymbolicStep fixed_rule{variant_of({})};
  const History history = run_model({.idle_rule = "last-sent"}, {.steps = {{.lost = 1}, {}}});
  World<Concrete> world = initial_world(old_rule, Connection<>{});
  int refused = 0;
  for (std::size_t i = 0; i < history.size(); ++i) {
    for_each_move(history.event(i), [&](const Move<Concrete>& move) {
      const World<Concrete> next = successor(old_rule, {}, world, move).world;
      refused += fixed_rule.admits(world, move, next) ? 0 : 1;
      world = next;
    });
  }
  EXPECT_EQ(refused, 1);
}

TEST(Trust, EveryGeneratedTraceSatisfiesTheAssumptions) {
  unsigned seed = 0;
  for (const ModelOptions& model : every_model()) {
    for (int run = 0; run < 40; ++run) {
      const Schedule schedule = seeded_schedule(++seed);
      EXPECT_EQ(test::broken_assumption(model, schedule.connection, run_model(model, schedule, 2)),
                "")
          << seed;
    }
  }
}

class FirstEvents final : public Listener {
 public:
  bool on_event(const Event& event, const Observation<>& seen) override {
    history.append(event, seen);
    return history.size() < 10'000;
  }

  History history;
};

TEST(Trust, EverySimulatedTraceSatisfiesTheAssumptions) {
  for (const auto& file :
       std::filesystem::directory_iterator{test::source_path("corpus/scenarios")}) {
    // A scenario may choose a packet size or an initial window outside the stated ranges.
    const Scenario scenario = formats::parse_scenario(
        test::read_text(file.path()), file.path(),
        {{"--set", "sender.mss=1350"}, {"--set", "sender.initial_window=10"}});
    ModelController<> controller{variant_of({})};
    FirstEvents run;
    download(scenario, {}, controller, run);
    EXPECT_GT(run.history.size(), 100);
    EXPECT_EQ(test::broken_assumption({}, scenario.connection(), run.history), "") << file.path();
  }
}

TEST(Trust, TheAssumptionsRefuseAnImpossibleTrace) {
  Flight flight;
  History history;
  history.append(flight.send(1_ms, 0, 1350_bytes));
  history.append(flight.lose(2_ms, std::array<PacketNumber, 1>{0}, true));
  EXPECT_THAT(test::broken_assumption({}, {}, history), HasSubstr("by a timer after such an ACK"));
  EXPECT_THAT(test::broken_assumption({}, {.mss = 100_bytes}, {}), HasSubstr("1200 to 65527"));
}

TEST(Trust, NoProofIsVacuous) {
  const TermScope scope;
  const Parameters parameters;
  const Variant variant = variant_of({.idle_rule = "last-event", .shift_all_origins = true});
  const Induction induction{variant, parameters, in_ten_minutes()};
  WitnessSearch witnesses{variant, parameters, in_ten_minutes()};
  for (Obligation obligation : induction.invariant_obligations()) {
    const Claim never{"", constant(false)};
    obligation.goals = {never};
    EXPECT_TRUE(refute(obligation, in_ten_minutes()))
        << obligation.name << " assumes a contradiction";
  }
  Monitors<Concrete>{}.for_each([&](const auto& monitor) {
    EXPECT_TRUE(refute(induction.never_applies(monitor.name, parameters), in_ten_minutes()))
        << monitor.name;
    EXPECT_TRUE(witnesses.premise_is_reachable(*find_property(monitor.name))) << monitor.name;
  });
}

TEST(Trust, APremiseThatCannotBeMetIsNoticed) {
  const TermScope scope;
  const Parameters parameters;
  const Variant variant = variant_of({.rollback = false});
  const Induction induction{variant, parameters, in_ten_minutes()};
  EXPECT_FALSE(
      refute(induction.never_applies("rollback-keeps-shift", parameters), in_ten_minutes()));
  EXPECT_FALSE(WitnessSearch(variant, parameters, in_ten_minutes())
                   .premise_is_reachable(*find_property("rollback-keeps-shift")));
}

TEST(ArithmeticFacts, HoldOfTheRealArithmetic) {
  using Known = Facts<Concrete>;
  std::mt19937_64 random;
  // Of any magnitude below 2^bits.
  const auto any = [&](unsigned bits) {
    return static_cast<std::int64_t>(random() >> (63 - random() % bits));
  };
  for (int i = 0; i < 200'000; ++i) {
    const Bytes mss{1200 + any(17) % 64328};
    const Bytes cwnd = mss * 2 + Bytes{i % 2 == 0 ? 0 : any(44)};
    const Bytes acked{1 + any(16) % mss.value};
    const Bytes gap{any(44) % (cwnd.value / 2 + 1)};
    const Bytes credit{any(52)};
    const double w_max = static_cast<double>(any(50)) / 20;
    const double w_est = static_cast<double>(any(55)) / 7;
    const double alpha = i % 3 == 0 ? 1 : alpha_cubic;
    const double k = Arithmetic::k(w_max, cwnd, mss);
    ASSERT_TRUE(Known::floor(w_est, Arithmetic::floor(w_est)));
    ASSERT_TRUE(Known::times_beta(credit, Arithmetic::times_beta(credit)));
    ASSERT_TRUE(Known::packets_in(cwnd, mss, Arithmetic::packets_in(cwnd, mss)));
    ASSERT_TRUE(Known::converged_w_max(cwnd, Arithmetic::converged_w_max(cwnd)));
    ASSERT_TRUE(Known::k(k));
    ASSERT_TRUE(Known::w_cubic(Arithmetic::w_cubic(k, w_max, {any(56)}, {any(40)}, mss)));
    ASSERT_TRUE(Known::next_w_est(w_est, alpha, acked, cwnd, mss,
                                  Arithmetic::next_w_est(w_est, alpha, acked, cwnd, mss)));
    ASSERT_TRUE(Known::curve_increase(gap, cwnd, mss, Arithmetic::curve_increase(gap, cwnd, mss)));
  }
}

TEST(ArithmeticFacts, RefuseWrongArithmetic) {
  using Known = Facts<Concrete>;
  EXPECT_FALSE(Known::floor(2.5, 3_bytes));
  EXPECT_FALSE(Known::times_beta(1000_bytes, 500_bytes));
  EXPECT_FALSE(Known::packets_in(2700_bytes, 1350_bytes, 20));
  EXPECT_FALSE(Known::converged_w_max(2700_bytes, 0));
  EXPECT_FALSE(Known::k(-1));
  EXPECT_FALSE(Known::w_cubic({2, 1}));
  EXPECT_FALSE(Known::next_w_est(2700, 1, 1350_bytes, 2700_bytes, 1350_bytes, 2701));
  EXPECT_FALSE(Known::curve_increase(1000_bytes, 2700_bytes, 1350_bytes, 1_bytes));
}

}  // namespace
}  // namespace cubicheck::smt
