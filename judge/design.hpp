#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/controller.hpp"
#include "properties/property.hpp"

namespace cubicheck::judge {

// What a few fixed probes make of a controller.
struct Measurement {
  // Where a probe could not tell, or found something implausible, these have the RFC's value.
  // `fits_family` says whether the growth is CUBIC's or NewReno's.
  Parameters parameters;
  // Those parameters, each with what was found, if anything.
  std::map<std::string, std::optional<double>> rejected;
  // As `Design::recognised`.
  std::vector<std::string> recognised;
};

// The same controller always gives the same. The probes keep to `world`'s packet sizes and initial
// windows.
[[nodiscard]] Measurement measure(Controller& controller, const Narrowing& world);

}  // namespace cubicheck::judge
