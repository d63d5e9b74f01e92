#pragma once

#include <optional>
#include <vector>

#include "judge/trace.hpp"
#include "network/flight.hpp"
#include "properties/monitor_set.hpp"

namespace cubicheck::judge {

// Runs a history again under conditions that should make no difference: on a later clock, and
// beside another connection. A difference goes into `findings`.
class Reruns {
 public:
  Reruns(Controller& controller, const MonitorSet& monitors, const History& history,
         std::vector<RunResult>& findings)
      : controller_(controller), monitors_(monitors), history_(history), findings_(findings) {}

  // Once the monitors have started.
  void start(const Connection<>& connection);
  [[nodiscard]] bool is_watching() const { return !clocks_.empty() || !neighbours_.empty(); }

  // Beside other properties, a search can afford one way on one run in a few. Alone, each is tried.
  void try_some();
  // The way that the trace names, if any, and then each.
  void try_all(const Trace& trace);

  // Adds to a counterexample the second run that broke `property`, if it is of these.
  void describe(const Property& property, Trace& trace) const;

 private:
  // How a neighbour is made: the same events, so much later, perhaps with another packet size.
  struct Echo {
    Time lag;
    Connection<> connection;
  };

  void try_each(std::size_t first, std::size_t step);
  [[nodiscard]] std::vector<Time> shifts() const;
  [[nodiscard]] std::vector<Echo> echoes() const;

  void try_shift(Time shift);
  [[nodiscard]] std::vector<Bytes> windows_at(Time shift, bool is_dilated);
  [[nodiscard]] std::optional<std::size_t> first_parting(const std::vector<Bytes>& windows,
                                                         const auto& other_at) const;
  // `other` is the neighbour's events, with `lag` added to their times.
  void try_beside(const Connection<>& connection, const History& other, Time lag,
                  const std::vector<std::size_t>* after);
  void report(std::vector<std::size_t>& properties, std::size_t event, const std::string& cause);

  Controller& controller_;
  const MonitorSet& monitors_;
  const History& history_;
  std::vector<RunResult>& findings_;
  Connection<> connection_;
  // The properties of each kind that are judged, and not yet broken in this run.
  std::vector<std::size_t> clocks_;
  std::vector<std::size_t> neighbours_;
  Flight flight_;
  Time shift_;
  Neighbour neighbour_;
};

}  // namespace cubicheck::judge
