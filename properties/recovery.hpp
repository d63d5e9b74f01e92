#pragma once

#include "model/controller.hpp"
#include "properties/parameters.hpp"

// Recovery periods (RFC 9002 §7.3.2), worked out from events, windows and the design.
// Sound controllers disagree about a packet sent at the very instant of a loss, and about a second
// loss before recovery has ended, so it keeps what is sure apart from what is possible.
namespace cubicheck {

// One ACK with the congestion that it declares, or one timer's loss or timeout. Stacks take these
// in different orders, so a reduction is judged by the windows before and after the whole of it.
template <Numbers N = Concrete>
struct Frame {
  // Its ACK is yet to come.
  typename N::Bool goes_on{};
  typename N::Bool has_congestion{};
  typename N::Bool is_marked{};
  typename N::Bool collapses{};
  // Some sound controller takes it for a new congestion event, or every one does.
  typename N::Bool may_cut{};
  typename N::Bool must_cut{};
  // Before it: whether recovery may have been under way, the window and the flight.
  typename N::Bool was_recovering{};
  typename N::Bytes window{};
  typename N::Bytes flight{};
  // The least window within it.
  typename N::Bytes lowest{};

  static constexpr void fields(auto&& visit, auto&... frame) {
    visit("goes_on", frame.goes_on...);
    visit("has_congestion", frame.has_congestion...);
    visit("is_marked", frame.is_marked...);
    visit("collapses", frame.collapses...);
    visit("may_cut", frame.may_cut...);
    visit("must_cut", frame.must_cut...);
    visit("was_recovering", frame.was_recovering...);
    visit("window", frame.window...);
    visit("flight", frame.flight...);
    visit("lowest", frame.lowest...);
  }
};

template <Numbers N = Concrete>
struct Recovery {
  using Bool = typename N::Bool;
  using Time = typename N::Time;
  using Bytes = typename N::Bytes;

  // Packets sent before the first are surely stale, and from the second on, surely fresh.
  Time stale_before{};
  Time fresh_from{};
  // Only stale packets have been acknowledged since it began; no fresh one has.
  Bool is_open{};
  Bool may_be_open{};
  // The largest window that the latest reduction can have started from.
  Bytes peak{};

  // The rest is about the latest ACK or congestion.
  Frame<N> frame;
  Bool was_stale{};
  Bool has_begun{};
  Bool may_have_begun{};

  // `event` is a `Transition`. A send that ends no idleness changes nothing.
  [[nodiscard]] constexpr Recovery after(const Parameters& parameters, const auto& event) const {
    Recovery next = *this;
    // A boundary may move with idleness, as quiche's does.
    const auto on_send = [&] { next.fresh_from = fresh_from + event.idle_time(); };
    const auto on_answer = [&] {
      next.was_stale = event.sent_at < stale_before;
      next.frame = frame_after(event);
      next.note_beginning(parameters, event);
      next.move_boundary(parameters, event);
    };
    const auto on_other = [&] { next.widen(parameters, event); };
    N::branch(next, event.is_send, on_send,
              [&] { N::branch(next, event.is_answer(), on_answer, on_other); });
    return next;
  }

  static constexpr void fields(auto&& visit, auto&... recovery) {
    visit("stale_before", recovery.stale_before...);
    visit("fresh_from", recovery.fresh_from...);
    visit("is_open", recovery.is_open...);
    visit("may_be_open", recovery.may_be_open...);
    visit("peak", recovery.peak...);
    visit("frame", recovery.frame...);
    visit("was_stale", recovery.was_stale...);
    visit("has_begun", recovery.has_begun...);
    visit("may_have_begun", recovery.may_have_begun...);
  }

 private:
  [[nodiscard]] constexpr Frame<N> frame_after(const auto& event) const {
    const Bytes& window = event.before.seen.cwnd;
    const Frame<N> empty{.was_recovering = may_be_open,
                         .window = window,
                         .flight = event.before.bytes_in_flight,
                         .lowest = window};
    Frame<N> next = N::select(frame.goes_on, frame, empty);
    next.goes_on = event.is_loss && !event.by_timer && !event.is_timeout;
    next.has_congestion = next.has_congestion || event.is_loss;
    next.is_marked = next.is_marked || event.is_mark;
    next.collapses = next.collapses || event.is_collapse;
    next.may_cut = next.may_cut || (event.is_loss && event.sent_at >= stale_before);
    next.must_cut = next.must_cut || (event.is_loss && event.sent_at >= fresh_from && !may_be_open);
    next.lowest = N::min(next.lowest, event.after.seen.cwnd);
    return next;
  }

  // After an event that leaves a stack some freedom, less is sure and more is possible.
  constexpr void widen(const Parameters& parameters, const auto& event) {
    // An undo may end recovery, and restore an older boundary.
    const Bool forgets = event.is_late_ack || event.is_new_path;
    stale_before = N::select(forgets, Time{}, stale_before);
    is_open = is_open && !forgets;
    may_be_open = (may_be_open && !event.is_new_path) || event.may_be_congestion;
    // A stack may also move its boundary to shut out the old path's packets.
    fresh_from =
        N::select(event.may_be_congestion || event.is_new_path,
                  N::max(fresh_from, surely_after(parameters, event.after.now)), fresh_from);
    peak = N::select(event.may_be_congestion || event.changes_size(),
                     N::max(peak, N::max(event.before.seen.cwnd, event.after.seen.cwnd)),
                     N::select(event.is_new_path, Bytes{}, peak));
  }

  // Two instants in one tick of the controller's clock are the same to it, and a shift for idleness
  // may be a tick out.
  [[nodiscard]] static constexpr Time surely_after(const Parameters& parameters, const Time& now) {
    return now + Time{1 + 2 * parameters.clock_error_us()};
  }

  // A controller that should have cut and visibly did not has begun nothing, so that its one fault
  // does not show again as each of its consequences.
  constexpr void note_beginning(const Parameters& parameters, const auto& event) {
    const Bool fell = frame.lowest < frame.window;
    const Bool can_hide =
        Bool{parameters.cuts_gradually() || parameters.acks_first} ||
        frame.window <= event.mss * parameters.lowest_packets() ||
        (frame.flight > frame.window && Bool{parameters.cut_from == CutFrom::flight});
    const Bool shows = frame.may_cut && fell && (event.is_loss || frame.must_cut);
    const Bool had_begun = has_begun && frame.may_cut && stale_before == event.after.now;
    has_begun = parameters.cuts_gradually() ? frame.must_cut : Bool{shows || had_begun};
    may_have_begun = (frame.may_cut && (fell || can_hide)) || frame.collapses;
  }

  constexpr void move_boundary(const Parameters& parameters, const auto& event) {
    const Time& now = event.after.now;
    // RFC 9002 §B.8 clears the boundary at a collapse, and an undo restores an older one.
    const Bool may_undo =
        event.is_ack && !was_stale && !frame.may_cut && event.after.seen.cwnd >= peak;
    stale_before =
        N::select(frame.collapses || may_undo, Time{}, N::select(has_begun, now, stale_before));
    is_open = !frame.collapses && (has_begun || (is_open && (was_stale || !event.is_ack)));
    may_be_open = may_have_begun || (may_be_open && !(event.is_ack && event.sent_at >= fresh_from));

    // A shift for idleness may take the wait for a timer to be idle.
    const Time fresh = surely_after(parameters, now);
    fresh_from = N::select(may_have_begun, N::max(fresh_from, fresh), fresh_from) +
                 N::select(event.by_timer && event.after.is_idle(), event.longest_wait, Time{});

    Bytes base = frame.window;
    if (parameters.acks_first) {
      base = base + N::select(event.is_ack, event.full_bytes, Bytes{});
    }
    if (parameters.cuts_gradually()) {
      base = N::max(N::max(base, frame.flight), N::select(frame.was_recovering, peak, Bytes{}));
    }
    peak = N::select(may_have_begun, base, peak);
  }
};

}  // namespace cubicheck
