#include "smt/code/subject.hpp"

#include <fmt/format.h>

#include <bit>

#include "smt/code/layout.hpp"
#include "smt/survey.hpp"

namespace cubicheck::smt::code {

CodeSubject::CodeSubject(std::string name, const Program& program, const Native& native,
                         const Criteria& criteria, std::vector<std::string> saved_invariant)
    : name_(std::move(name)),
      twin_(program, native, criteria.design.never_future),
      setting_{program, criteria},
      saved_invariant_(std::move(saved_invariant)) {
  const std::unique_ptr<Controller> plain = native.adapt(native.table);
  plain->start({});
  setting_.features = plain->features();
  find_layout(setting_);
  role_finders_.resize(any_memory("any").size(), RoleFinder{criteria.parameters.tick_us});
  last_values_.resize(role_finders_.size());
}

std::vector<std::string> CodeSubject::assumptions() const {
  std::vector<std::string> all{
      assumption_on_sizes, assumption_on_frames,
      "The library does what its IR says, as it did on sampled runs: signed overflow wraps, "
      "allocation "
      "succeeds, no other thread writes a global during a call, and each call returns.",
      "A run ends at its first crash, which is for never-crashes to rule out."};
  if (!setting_.program.assumption.empty()) {
    all.push_back(setting_.program.assumption);
  }
  std::vector<std::string_view> left_out;
  for (const KindOfEvent& kind : event_kinds) {
    if (!is_of_version_1(kind.kind) && takes(setting_.features, kind.kind)) {
      left_out.push_back(kind.name);
    }
  }
  if (!left_out.empty()) {
    all.push_back(fmt::format("None of these events comes, though the controller takes them: {}.",
                              fmt::join(left_out, ", ")));
  }
  return all;
}

std::unique_ptr<Invariant> CodeSubject::invariant(const Criteria& /*criteria*/, Meter& meter,
                                                  Survey& survey) {
  survey.begin();
  std::vector<Role> roles;
  std::ranges::transform(role_finders_, std::back_inserter(roles), &RoleFinder::role);
  const auto reachable_states = [this, &survey] {
    survey.finish();
    return std::move(samples_);
  };
  return std::make_unique<Inference>(setting_, roles, meter, reachable_states, saved_invariant_);
}

// One packet of any kind, as the search for a trace needs it.
Answer CodeSubject::step(const World<Symbolic>& world, const Memory& memory,
                         const Move<Symbolic>& move, const Move<Symbolic>& last) const {
  Driver driver{setting_, Machine::Mode::bounded, world.connection};
  driver.resume(memory);
  const auto list_of = [&](const Move<Symbolic>& one, const Bool& is_there) {
    const PacketList::Entry packet = driver.packet(one.packet_number, one.sent_at, one.bytes);
    return std::make_shared<PacketList>(Integer::from_truth(is_there, 64), packet, packet,
                                        one.bytes.value, world.connection.mss.value);
  };
  const auto kind_if = [](const Bool& condition, int kind, const Integer& other) {
    return select(Integer::from_truth(condition), Integer::of(kind), other);
  };
  const Bool takes_frames = setting_.has(feature::frames);
  const Integer ack = kind_if(takes_frames, CUBICHECK_FRAME, Integer::of(CUBICHECK_ACK));
  Call call{
      .is_made = !(takes_frames && move.is_loss && !move.by_timer),
      .kind = kind_if(move.is_send, CUBICHECK_SEND, kind_if(move.is_loss, CUBICHECK_LOSS, ack)),
      .move = move,
      .packets = list_of(move, true),
      .lost = list_of(last, takes_frames && world.path.ack_is_due),
      .prior = world.settled,
      .bytes_in_flight = world.path.after(move).bytes_in_flight,
      .smoothed_rtt = Symbolic::max(move.latest_rtt.value, Int{1}),
      .is_app_limited = !move.is_send};
  call.prior.bytes_in_flight += Symbolic::select(world.path.ack_is_due, last.bytes, {});
  driver.deliver(call);
  Answer answer = driver.answer();

  Machine& machine = driver.machine();
  for (const Hazard& hazard : machine.hazards) {
    answer.crashes = answer.crashes || hazard.happens;
  }
  for (const Claim& fact : machine.arithmetic.stand_ins.claims()) {
    TermScope::assume(fact);
  }
  const Bool is_real =
      Symbolic::select(move.is_send, move.sent_at == move.now,
                       move.latest_rtt == move.now - move.sent_at &&
                           move.min_rtt >= Symbolic::Time{1} && move.min_rtt <= move.latest_rtt);
  TermScope::assume({"The call is a real one, and ends.",
                     (is_real && (answer.crashes || machine.here().is_reached)).expr()});
  return answer;
}

Memory CodeSubject::controller_memory() const {
  Machine& machine = twin_.library().machine;
  return memory_in(setting_, machine.arithmetic, machine.heap, twin_.shown().variables);
}

std::vector<long double> CodeSubject::cell_values() const {
  Machine& machine = twin_.library().machine;
  std::vector<long double> values;
  for (const Slot& slot : setting_.layout.own.all()) {
    const Value value = slot.read(machine.arithmetic, machine.heap);
    if (const auto* integer = std::get_if<Integer>(&value)) {
      values.push_back(static_cast<long double>(integer->low));
    } else if (const auto* real = std::get_if<Float>(&value)) {
      values.insert(values.end(), {real->constant, 0});
    }
  }
  values.resize(last_values_.size());
  return values;
}

void CodeSubject::note_start(const World<Concrete>& world) {
  if (++samples_of_kind_[{}] % 4 == 0) {
    samples_.push_back({constant_of<World<Symbolic>>(world), controller_memory()});
  }
}

void CodeSubject::note_sample(const World<Concrete>& world, const Event& event) {
  const std::vector<long double> values = cell_values();
  const EscapesMinimum<Concrete>& escape = world.monitors.escape;
  std::vector<bool> kind{event.kind == EventKind::send,
                         event.by_timer,
                         world.monitors.boundary.timer_has_fired,
                         world.settled.is_idle(),
                         world.settled.window_is_full(),
                         world.recovery.is_open,
                         world.recovery.stale_before > Time{},
                         world.settled.seen.cwnd <= world.connection.minimum_window(),
                         escape.counting,
                         escape.stalled > Bytes{}};
  for (std::size_t i = 0; i < values.size(); ++i) {
    kind.push_back(values[i] != last_values_[i]);
    if (kind.back()) {
      role_finders_[i].note(values[i], event, world.path.next_number);
    }
  }
  last_values_ = values;
  // The first, the second, the fourth and so on, so that later runs have their say too.
  const auto count = static_cast<unsigned>(++samples_of_kind_[kind]);
  if ((std::has_single_bit(count) || count % 64 == 0) &&
      world.settled.seen.cwnd.value <= most_bytes) {
    samples_.push_back({constant_of<World<Symbolic>>(world), controller_memory()});
  }
}

}  // namespace cubicheck::smt::code
