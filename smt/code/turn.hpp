#pragma once

#include "smt/code/driver.hpp"
#include "smt/code/relaxation.hpp"

// The steps of the induction over a user's code. An ACK is one step with all that it declares, so
// an invariant need say nothing of the middle of a frame.
namespace cubicheck::smt::code {

struct State {
  World<Symbolic> world;
  Memory memory;
};

// One event of a turn, as the monitors judge it.
struct Judged {
  Bool happens;
  Successor<Symbolic> successor;
  Milestone end;
};

// What a loop's call was made with.
struct Circumstance {
  // With the clock at the call.
  World<Symbolic> world;
  // What the monitors would make of the move if the controller did nothing.
  Transition<Symbolic> transition;
  Call call;
};

struct Turn {
  enum class Kind : std::uint8_t { start, send, timer, ack, end };

  Turn(const Setting& setting, Kind which);

  // That the run gets there, with no hazard before it.
  [[nodiscard]] Bool reaches(const Milestone& milestone) const;
  // "an ACK", or for a run of it, "an ACK with a loss".
  [[nodiscard]] std::string words() const;
  [[nodiscard]] std::string words(const Model& model) const;
  [[nodiscard]] Machine& machine() const { return driver->machine(); }

  Kind kind;
  // Nothing comes before the start, or after the end.
  State before;
  State after;
  std::unique_ptr<Driver> driver;
  Milestone end;
  std::vector<Judged> events;
  // For each of the machine's loops.
  std::vector<Circumstance> circumstances;
  std::vector<Claim> assumptions;

  // The unknowns of an ACK's turn. The other turns have one move, which is `last`.
  Move<Symbolic> last;
  Move<Symbolic> loss;
  Call last_call;
  Bool is_marked;
  Bool has_loss;
  Bool collapses;
};

inline constexpr std::array turn_kinds{Turn::Kind::start, Turn::Kind::send, Turn::Kind::timer,
                                       Turn::Kind::ack, Turn::Kind::end};

// What proofs of users' code assume beyond smt/assumptions.hpp, in the words that a verdict shows.
inline constexpr const char* assumption_on_sizes =
    "The window and the flight are under a terabyte before each event, and packet numbers rise.";
inline constexpr const char* assumption_on_frames =
    "An ACK brings at most a mark, one loss and persistent congestion, in that order. Its RTT "
    "sample "
    "is its newest packet's. A sender is blocked or out of data only as its window allows.";

}  // namespace cubicheck::smt::code
