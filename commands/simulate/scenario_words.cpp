#include "commands/simulate/scenario_words.hpp"

#include <fmt/format.h>

#include "properties/words.hpp"

namespace cubicheck::commands {
namespace {

std::string loss_in_words(const LossPhase& loss) {
  std::string text = loss.every > 0 ? fmt::format("one packet in {} lost", loss.every)
                                    : fmt::format("{:g}% loss", loss.rate * 100);
  text += loss.direction == Direction::acks ? " among the ACKs" : "";
  text += loss.direction == Direction::both ? " each way" : "";
  text += loss.from > Time{} ? " from " + to_string(loss.from) : "";
  return loss.until < max_time ? text + " until " + to_string(loss.until) : text;
}

}  // namespace

std::string scenario_in_words(const Scenario& scenario) {
  std::string losses;
  for (const LossPhase& loss : scenario.loss) {
    losses += loss_in_words(loss) + ", ";
  }
  return fmt::format(
      "A {:g} MB download at {:g} Mbit/s and an RTT of {}, with {}{}a timeout of {}.{}{}",
      static_cast<double>(scenario.transfer.size.value) / 1e6, scenario.path.bits_per_second / 1e6,
      to_string(scenario.path.rtt), losses, losses.empty() ? "" : "and ",
      to_string(scenario.transfer.timeout), scenario.note.empty() ? "" : " ", scenario.note);
}

}  // namespace cubicheck::commands
