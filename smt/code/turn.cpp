#include "smt/code/turn.hpp"

#include <fmt/format.h>

#include "smt/assumptions.hpp"

namespace cubicheck::smt::code {
namespace {

class TurnMaker {
  using N = Symbolic;
  using List = std::shared_ptr<const PacketList>;

 public:
  TurnMaker(const Setting& setting, Turn& turn) : setting_(setting), turn_(turn) {}

  void start() {
    const Answer first = driver_.answer();
    world_ = initial_world(connection_, first.seen);
    turn_.before = turn_.after = {world_, first.memory};
    note_loops({});
  }

  void resume() {
    const Memory memory = unknown_memory(setting_, "before");
    const Answer shown = driver_.resume(memory);
    // `observe` changes nothing, so the monitors have seen just what it shows now.
    Path<N>& path = world_.path;
    world_.settled = {path.now, path.bytes_in_flight, path.oldest_sent_at, world_.settled.blocked,
                      shown.seen};
    path.within_ack = path.ack_is_due = world_.recovery.frame.goes_on = false;
    turn_.before = turn_.after = {world_, shown.memory};
    prior_ = world_.settled;
    const N::Bytes room = N::select(shown.seen.can_send.is_set, shown.seen.can_send.value,
                                    shown.seen.cwnd - path.bytes_in_flight);
    assume(assumption_on_sizes,
           shown.seen.cwnd <= most_ && path.bytes_in_flight <= most_ && path.next_number >= 0);
    assume(assumption_on_frames, !prior_.blocked || room < connection_.mss);
  }

  void send() {
    Move<N>& move = turn_.last = move_of("send", true, false);
    assume_of(move, true);
    assume(assumption_on_sizes, move.packet_number >= world_.path.next_number &&
                                    move.packet_number <= most_packet_number &&
                                    move.sent_at == move.now &&
                                    world_.path.bytes_in_flight + move.bytes <= most_);
    const PacketList::Entry packet = driver_.packet(move.packet_number, move.now, move.bytes);
    play(call_of(CUBICHECK_SEND, move, one(packet)));
  }

  void timer() {
    Move<N>& move = turn_.last = move_of("loss", false, true);
    move.by_timer = true;
    assume_of(move, true);
    play(call_of(CUBICHECK_LOSS, move, packets_of("lost", move, true)));
  }

  void ack() {
    Move<N>& ack = turn_.last = move_of("ack", false, false);
    Move<N>& loss = turn_.loss = move_of("loss", false, true);
    loss.now = ack.now;
    turn_.is_marked = Bool{setting_.has(feature::ecn)} && Bool::variable("ack.is_marked");
    turn_.has_loss = Bool::variable("ack.has_loss");
    turn_.collapses = Bool{setting_.has(feature::persistent_congestion)} && turn_.has_loss &&
                      Bool::variable("ack.collapses");
    const List acked = packets_of("acked", ack, true);
    const List lost = packets_of("lost", loss, turn_.has_loss);
    const bool takes_frames = setting_.has(feature::frames);
    const auto play_part = [&](Call call, const Bool& happens) {
      call.is_made = happens && Bool{!takes_frames};
      play(call, happens);
    };

    play_part(call_of(CUBICHECK_ECN, signal(ack, true), one(acked->newest())), turn_.is_marked);
    assume_of(loss, turn_.has_loss);
    play_part(call_of(CUBICHECK_LOSS, loss, lost), turn_.has_loss);
    play_part(call_of(CUBICHECK_PERSISTENT_CONGESTION, signal(loss, false), one(lost->newest())),
              turn_.collapses);
    assume_of(ack, true);
    assume(assumption_on_frames, ack.latest_rtt == ack.now - ack.sent_at &&
                                     ack.min_rtt >= N::Time{1} && ack.min_rtt <= ack.latest_rtt &&
                                     ack.now >= prior_.now &&
                                     (ack.packets != 1 || ack.more_bytes == N::Bytes{}) &&
                                     (ack.packets == 1 || ack.more_bytes >= connection_.mss));
    Call call = call_of(takes_frames ? CUBICHECK_FRAME : CUBICHECK_ACK, ack, acked);
    if (takes_frames) {
      call.lost = lost;
      call.is_marked = turn_.is_marked;
      call.collapses = turn_.collapses;
    }
    play(call);
  }

  void end() {
    driver_.destroy();
    note_loops({});
  }

 private:
  void assume(const char* words, const Bool& holds) {
    turn_.assumptions.push_back({words, holds.expr()});
  }

  // The turn itself puts the parts of an ACK in order.
  void assume_of(const Move<N>& move, const Bool& happens) {
    Path<N> path = world_.path;
    path.ack_is_due = false;
    const auto add = [&](const char* words, const Bool& holds) {
      assume(words, !happens || holds);
    };
    for_each_assumption(connection_, path, move, add);
    for_each_assumption(setting_.criteria.world, connection_, move, add);
  }

  [[nodiscard]] Move<N> move_of(const std::string& name, bool is_send, bool is_loss) const {
    Move<N> move = plain_move(name);
    move.is_send = is_send;
    move.is_loss = is_loss;
    move.by_timer = move.ack_goes_on = false;
    move.is_long = move.is_long && Bool{is_loss && !setting_.has(feature::persistent_congestion)};
    if (!is_send && !is_loss) {
      move.more_bytes = unknown<N::Bytes>(name + ".more_bytes");
    }
    return move;
  }

  // A mark or a collapse, which names the newest packet of `of`.
  [[nodiscard]] Move<N> signal(const Move<N>& of, bool is_mark) const {
    return {.is_loss = true,
            .blocked = Bool::variable(TermScope::fresh_name("blocked")),
            .now = of.now,
            .packet_number = of.packet_number,
            .sent_at = of.sent_at,
            .oldest_sent_at = world_.path.oldest_sent_at,
            .is_mark = is_mark,
            .is_collapse = !is_mark};
  }

  [[nodiscard]] List one(const PacketList::Entry& packet) const {
    return std::make_shared<PacketList>(Integer::of(1), packet, packet, packet.bytes.value(),
                                        connection_.mss.value);
  }

  List packets_of(const std::string& name, const Move<N>& move, const Bool& happens) {
    const auto oldest = driver_.packet(Int::variable(name + ".oldest.number"),
                                       unknown<N::Time>(name + ".oldest.sent_at"),
                                       unknown<N::Bytes>(name + ".oldest.bytes"));
    const auto newest =
        driver_.packet(move.packet_number, move.sent_at, unknown<N::Bytes>(name + ".newest.bytes"));
    // A list that is part of a frame may be empty. Any other is passed only if it is not.
    const Bool is_there = happens || Bool{!setting_.has(feature::frames)};
    const Integer count =
        select(Integer::from_truth(is_there), Integer::within(move.packets, 1, most_bytes), {});
    List list = std::make_shared<PacketList>(count, oldest, newest, move.bytes.value,
                                             connection_.mss.value);
    Bool holds = list->is_consistent() &&
                 oldest.sent_at.value() >= world_.path.oldest_sent_at.value &&
                 move.packet_number < world_.path.next_number;
    // Packets are numbered in the order of their sending.
    for (const PacketList::Entry& end : {oldest, newest}) {
      const Int sent_at = end.sent_at.value();
      holds =
          holds &&
          (sent_at >= world_.recovery.stale_before.value ||
           end.number.value() < world_.stale_below) &&
          (sent_at < world_.recovery.fresh_from.value || end.number.value() >= world_.fresh_number);
    }
    assume(assumption_on_sizes, !happens || holds);
    return list;
  }

  Call call_of(int kind, const Move<N>& move, List packets) {
    const auto any_time = [&](const char* name, Wide least) {
      return driver_.machine()
          .arithmetic.integers()
          .any(TermScope::fresh_name(name), least, max_time.value, 64)
          .value();
    };
    Call call{.kind = Integer::of(kind),
              .move = move,
              .packets = std::move(packets),
              .prior = prior_,
              .bytes_in_flight = world_.path.after(move).bytes_in_flight};
    if (setting_.has(feature::sender_state)) {
      call.smoothed_rtt = any_time("smoothed_rtt", 1);
      call.rtt_variation = any_time("rtt_variation", 0);
      call.ack_delay = any_time("ack_delay", 0);
      call.is_app_limited = Bool::variable(TermScope::fresh_name("app_limited"));
    }
    return call;
  }

  void note_loops(const Call& call) {
    const Successor<N> idle = successor(parameters_, world_, call.move, world_.settled.seen);
    Circumstance circumstance{world_, idle.transition, call};
    circumstance.world.path.now = circumstance.world.settled.now =
        call.packets ? call.move.now : world_.path.now;
    turn_.circumstances.resize(driver_.machine().loops.size(), circumstance);
  }

  void play(const Call& call, const Bool& happens = true) {
    if (happens.expr().is_false()) {
      return;
    }
    turn_.last_call = call;
    if (!call.is_made.expr().is_false()) {
      driver_.deliver(call);
      answer_ = driver_.answer();
      turn_.after.memory = answer_->memory;
      note_loops(call);
    }
    Successor<N> next =
        successor(parameters_, world_, call.move, answer_ ? answer_->seen : prior_.seen);
    // Until a frame is delivered, the times are those that the last turn has judged.
    next.latest_time = answer_ ? answer_->latest_time : MaybeTime<N>{};
    turn_.events.push_back({happens, next, driver_.machine().here()});
    turn_.after.world = world_ = N::select(happens, next.world, world_);
  }

  const Setting& setting_;
  const Parameters& parameters_ = setting_.criteria.parameters;
  Turn& turn_;
  Driver& driver_ = *turn_.driver;
  World<N> world_ = turn_.before.world;
  Connection<N> connection_ = world_.connection;
  N::Bytes most_{most_bytes};
  Moment<N> prior_;
  std::optional<Answer> answer_;
};

World<Symbolic> any_world(const Setting& setting) {
  auto world = unknown<World<Symbolic>>("before");
  if (!setting.has(feature::clock)) {
    world.connection.start = {};
  }
  return world;
}

}  // namespace

Turn::Turn(const Setting& setting, Kind which)
    : kind(which),
      before{any_world(setting)},
      driver(std::make_unique<Driver>(setting, Machine::Mode::inductive, before.world.connection)),
      end(machine().here()) {
  const Connection<Symbolic> connection = before.world.connection;
  const auto assume = [&](const char* words, const Bool& holds) {
    assumptions.push_back({words, holds.expr()});
  };
  for_each_assumption(connection, assume);
  // A send at the start is within any narrowing, unless the connection is not.
  for_each_assumption(setting.criteria.world, connection,
                      Move<Symbolic>{.is_send = true, .now = connection.start}, assume);
  assume(assumption_on_sizes, connection.initial_window.value <= most_bytes &&
                                  connection.start.value >= 0 &&
                                  connection.start.value <= max_time.value);
  TurnMaker maker{setting, *this};
  kind == Kind::start ? maker.start() : maker.resume();
  if (kind == Kind::send) {
    maker.send();
  } else if (kind == Kind::timer) {
    maker.timer();
  } else if (kind == Kind::ack) {
    maker.ack();
  } else if (kind == Kind::end) {
    maker.end();
  }
  end = machine().here();
}

Bool Turn::reaches(const Milestone& milestone) const {
  Bool gets_there = milestone.is_reached;
  for (const Hazard& hazard : std::span{machine().hazards}.first(milestone.hazards)) {
    gets_there = gets_there && !hazard.happens;
  }
  return gets_there;
}

std::string Turn::words() const {
  constexpr std::array names{"create", "a send", "a timer's loss", "an ACK", "destroy"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string Turn::words(const Model& model) const {
  std::vector<std::string_view> parts;
  for (const auto& [happens, name] : {std::pair{is_marked, "a mark"},
                                      {has_loss, "a loss"},
                                      {collapses, "persistent congestion"}}) {
    if (model.holds(happens.expr())) {
      parts.emplace_back(name);
    }
  }
  return parts.empty() ? words() : fmt::format("{} with {}", words(), fmt::join(parts, " and "));
}

}  // namespace cubicheck::smt::code
