#pragma once

#include <optional>
#include <string_view>

#include "model/units.hpp"

namespace cubicheck::diagnose {

// Whether a log is BBR's, and when its ProbeRTT holds the window down on purpose. Some stacks name
// their states. The others give themselves away by a window that drops and is back in one step:
// 200 ms later with no congestion, or again and again at the end of a recovery.
class BbrSigns {
 public:
  void on_state(Time now, std::string_view state);
  void on_cut(Time now, Bytes before, Bytes after, bool answers_congestion);
  // True if this ends what was ProbeRTT.
  [[nodiscard]] bool on_growth(Time now, Bytes before, Bytes cwnd, Bytes mss, Time rtt);

  [[nodiscard]] bool is_bbr() const { return is_bbr_; }
  // A ProbeRTT that outstays its time is no excuse.
  [[nodiscard]] bool is_probing_rtt(Time now, Time rtt) const;

 private:
  struct Dip {
    Time since;
    Bytes before;
    Bytes bottom;
  };

  void count_restoration(Bytes before, Bytes cwnd);

  bool is_bbr_ = false;
  // The window before the cuts that have yet to be made up for.
  std::optional<Bytes> high_;
  int restorations_ = 0;
  std::optional<Time> named_probe_since_;
  std::optional<Dip> dip_;
};

}  // namespace cubicheck::diagnose
