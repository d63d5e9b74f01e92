#include "smt/code/story.hpp"

#include <fmt/format.h>

#include <cmath>

namespace cubicheck::smt::code {
namespace {

std::string value_in(const Model& model, const z3::expr& term) {
  const long double value = model.number(term);
  if (std::fabs(value) > largest_tame) {
    return value > 0 ? "huge" : "-huge";
  }
  return term.is_int() ? fmt::format("{}", static_cast<Wide>(value))
                       : fmt::format("{:.9g}", static_cast<double>(value));
}

std::string_view last_write(const Turn& turn, const Slot& slot, const Model& model) {
  std::string_view taken;
  std::string_view any;
  for (const Write& write : turn.machine().writes) {
    if (write.object == slot.object && write.offset == slot.offset) {
      any = write.place;
      taken = model.holds(write.happens.expr()) ? write.place : taken;
    }
  }
  // The solver may leave it to an earlier turn of a loop.
  return taken.empty() ? any : taken;
}

// Whether it rests on arithmetic that the question had no need to get right.
bool is_loose(const Turn& turn, const z3::expr& term, const Model& model) {
  Variables variables;
  variables.collect(term);
  return std::ranges::any_of(
      turn.machine().arithmetic.stand_ins.facts(), [&](const StandIns::Fact& fact) {
        return fact.subject && variables.has(*fact.subject) && !model.holds(fact.claim.formula);
      });
}

}  // namespace

std::string story_of(const Setting& setting, const Turn& turn, const Model& model) {
  std::vector<std::string> state;
  std::vector<std::string> changes;
  std::size_t cell = 0;
  for (const Slot& slot : setting.layout.own.all()) {
    if (slot.type.kind == Type::Kind::pointer) {
      continue;
    }
    const std::string& name = turn.before.memory[cell].name;
    const std::string before = value_in(model, turn.before.memory[cell].value);
    const z3::expr& term = turn.after.memory[cell].value;
    const std::string after = value_in(model, term);
    cell += slot.type.kind == Type::Kind::real ? 2 : 1;
    state.push_back(fmt::format("{} = {}", name, before));
    if (after != before) {
      const std::string_view place = last_write(turn, slot, model);
      changes.push_back(fmt::format("{}{}{}", name,
                                    is_loose(turn, term, model) ? "" : " to " + after,
                                    place.empty() ? "" : fmt::format(" ({})", place)));
    }
  }
  std::string effect =
      changes.empty() ? "changes nothing" : fmt::format("sets {}", fmt::join(changes, ", "));
  const std::vector<Hazard>& hazards = turn.machine().hazards;
  const auto hazard = std::ranges::find_if(
      hazards, [&](const Hazard& one) { return model.holds(one.happens.expr()); });
  if (hazard != hazards.end()) {
    // What it does to the state after undefined behaviour means nothing.
    effect =
        (hazard->is_fatal && !changes.empty() ? effect + " and " : "") + "reaches " + hazard->words;
  }
  const Symbolic::Time& now =
      turn.events.empty() ? turn.before.world.path.now : turn.events[0].call.move.now;
  state.push_back("packets of " + value_in(model, turn.before.world.mss().value.expr()));
  return fmt::format("{} at {} us {}, {} {}", turn.words(model), value_in(model, now.value.expr()),
                     effect, turn.kind == Turn::Kind::start ? "with" : "from",
                     fmt::join(state, ", "));
}

}  // namespace cubicheck::smt::code
