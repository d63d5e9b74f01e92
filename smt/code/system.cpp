#include "smt/code/system.hpp"

#include <fmt/core.h>

namespace cubicheck::smt::code {

System::System(const Setting& setting, const Viewer& viewer) {
  for (const Turn::Cause cause : causes_of_turns(setting)) {
    const Turn::Kind kind = cause.kind;
    const std::size_t index = turns.size();
    const Turn& turn = turns.emplace_back(setting, cause);
    const View after = viewer.of(turn.after);
    premises_.emplace_back();
    if (kind == Turn::Kind::start) {
      sites.push_back({"between events", Candidates{after}});
    } else {
      premises_.back().push_back({0, true, viewer.of(turn.before)});
    }
    if (kind != Turn::Kind::end) {
      sites[0].duties.push_back(
          {turn.words(), index, turn.end.loops, turn.reaches(turn.end), after});
    }
    for (std::size_t loop = 0; loop < turn.machine().loops.size(); ++loop) {
      add_loop(viewer, index, loop);
    }
  }
}

void System::add_loop(const Viewer& viewer, std::size_t index, std::size_t number) {
  Turn& turn = turns[index];
  const Loop& loop = turn.machine().loops[number];
  // A loop of `create` comes before the state is there to view.
  const bool has_state = turn.kind != Turn::Kind::start && turn.kind != Turn::Kind::end;
  const auto view_at = [&](Viewer::Stage stage) {
    return has_state ? viewer.of(turn, number, stage) : View{};
  };
  const View entry = view_at(Viewer::Stage::entry);
  const View header = view_at(Viewer::Stage::header);
  const std::string name = fmt::format("loop {} of {}", number + 1, turn.words());
  premises_[index].push_back({sites.size(), loop.entry.is_reached, header});
  sites.push_back({name,
                   Candidates{header},
                   {{"entering " + name, index, loop.entry.loops, turn.reaches(loop.entry), entry},
                    {"a turn of " + name, index, loop.back.loops, turn.reaches(loop.back),
                     view_at(Viewer::Stage::back)}}});

  Bool is_as_at_entry = true;
  for (std::size_t i = 0; i < entry.quantities.size(); ++i) {
    is_as_at_entry =
        is_as_at_entry && Bool{entry.quantities[i].value == header.quantities[i].value};
  }
  turn.machine().arithmetic.stand_ins.know("Before its first turn, a loop has changed nothing.",
                                           (loop.turns > 0 || is_as_at_entry).expr());
}

std::span<const Premise> System::premises(const Question& question) const {
  const std::vector<Premise>& all = premises_[question.turn];
  return std::span{all}.first(all.size() - turns[question.turn].machine().loops.size() +
                              question.loops);
}

// Those within the same loops make one question.
void System::add_hazards(std::size_t turn, bool includes_fatal,
                         std::vector<Question>& questions) const {
  std::map<std::size_t, Bool> by_loops;
  Bool is_safe_so_far = true;
  for (const Hazard& hazard : turns[turn].machine().hazards) {
    if (includes_fatal || !hazard.is_fatal) {
      Bool& any = by_loops[hazard.loops];
      any = any || (is_safe_so_far && hazard.happens);
    }
    is_safe_so_far = is_safe_so_far && !hazard.happens;
  }
  for (const auto& [loops, happens] : by_loops) {
    questions.push_back({turn, loops, happens});
  }
}

void System::add_events(std::size_t turn,
                        const std::function<Bool(const Successor<Symbolic>&)>& is_bad,
                        std::vector<Question>& questions) const {
  for (const Judged& event : turns[turn].events) {
    const Bool happens = event.happens && is_bad(event.successor);
    if (!happens.expr().is_false()) {
      questions.push_back({turn, event.end.loops, happens, turns[turn].reaches(event.end)});
    }
  }
}

// After a hazard that need not end the program, anything may happen. So every property has those.
std::vector<Question> System::violations(std::string_view property,
                                         const Parameters& parameters) const {
  std::vector<Question> questions;
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    add_hazards(turn, property == crash_property, questions);
    add_events(
        turn, [&](const auto& next) { return next.outcome(property, parameters).is_violation(); },
        questions);
  }
  // The monitors take a window that has wrapped for a large one, but it has gone through its floor.
  const std::size_t known = questions.size();
  for (std::size_t turn = 0; turn < turns.size() && property == MinimumWindow<Concrete>::name;
       ++turn) {
    add_events(
        turn, [](const auto& next) { return next.has_wrapped; }, questions);
  }
  for (Question& question : std::span{questions}.subspan(known)) {
    question.words = "a window that is negative, or has wrapped to far more than growth explains";
  }
  return questions;
}

std::vector<Question> System::premises_met(std::string_view property,
                                           const Parameters& parameters) const {
  std::vector<Question> questions = violations(property, parameters);
  for (std::size_t turn = 0; turn < turns.size(); ++turn) {
    add_events(
        turn, [&](const auto& next) { return next.outcome(property, parameters).premise; },
        questions);
  }
  return questions;
}

}  // namespace cubicheck::smt::code
