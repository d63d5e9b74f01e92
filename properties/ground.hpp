#pragma once

#include <string_view>

#include "properties/parameters.hpp"

namespace cubicheck {

// Why a violation is an error or a warning, which may depend on the design. Where the
// condition in its words does not hold, it is a warning.
struct Ground {
  std::string_view words;
  bool (*is_error)(const Parameters&);
};

namespace ground {

// RFC 9002 §7 lets a sender use another algorithm, which its MUSTs then do not bind.
inline constexpr Ground must{
    "error: a MUST", [](const Parameters& design) { return design.family != Family::other; }};
inline constexpr Ground unintended{"error: never intended", [](const Parameters&) { return true; }};
inline constexpr Ground must_of_family{"error if it fits its family: a MUST",
                                       [](const Parameters& design) { return design.fits_family; }};
inline constexpr Ground declared{"error if a family is named",
                                 [](const Parameters& design) { return design.names_family(); }};
// Such a property applies only if the profile declares its mechanism.
inline constexpr Ground declared_mechanism{"error: the profile declares it",
                                           [](const Parameters&) { return true; }};
inline constexpr Ground reduction{
    "error if a family is named, or for NewReno: a MUST",
    [](const Parameters& design) { return design.reno || design.names_family(); }};
inline constexpr Ground underuse{
    "error if cuts are from cwnd, with a family named or for CUBIC: a MUST",
    [](const Parameters& design) {
      return design.cut_from == CutFrom::cwnd &&
             (design.names_family() || (design.fits_family && !design.reno));
    }};
inline constexpr Ground maximum{
    "error if a family is named, or slow start keeps a maximum",
    [](const Parameters& design) { return design.names_family() || design.keeps_maximum; }};
inline constexpr Ground should{"warning: a SHOULD or example code",
                               [](const Parameters&) { return false; }};
inline constexpr Ground small{"warning: may be small", [](const Parameters&) { return false; }};

}  // namespace ground
}  // namespace cubicheck
