#include "commands/diagnose/log_judge.hpp"

namespace cubicheck {

// A log shows only roughly whether the sender had data, so a slow escape is an error only once it
// amounts to a stall.
LogJudge::LogJudge(const Parameters& parameters)
    : floor_{MonitorSet{{{*find_property("minimum-window")}, parameters}}, Severity::error},
      escape_{MonitorSet{{{*find_property("escapes-minimum")}, parameters}}, Severity::warning} {}

void LogJudge::on_window(Time now, Bytes cwnd, Bytes least_mss) {
  // The property reads only the window, so any event will carry it.
  const Packet packet{.sent_at = now};
  hear(floor_, {.now = now, .packets = {&packet, 1}, .oldest_sent_at = now}, cwnd, least_mss);
}

void LogJudge::on_event(const Event& event, Bytes cwnd, Bytes mss) {
  if (event.kind == EventKind::send && (event.blocked || event.bytes_in_flight >= cwnd)) {
    last_full_ = event.now;
  }
  // A real sender takes a batch of ACKs before it sends again. It still has data while the flight
  // that filled its window drains.
  Event judged = event;
  judged.blocked = event.bytes_in_flight > Bytes{} && event.oldest_sent_at <= last_full_;
  hear(escape_, judged, cwnd, mss);
}

void LogJudge::hear(Bench& bench, const Event& event, Bytes cwnd, Bytes mss) {
  if (bench.has_ruled) {
    return;
  }
  if (bench.mss != mss) {
    bench.mss = mss;
    bench.judge.start({mss, cwnd}, {.cwnd = cwnd}, 0);
  }
  bench.judge.observe(event, {.cwnd = cwnd});
  if (!bench.judge.is_watching() && bench.judge.findings()[0].violation) {
    bench.has_ruled = true;
    findings_.push_back({bench.judge.criteria().properties[0].name, bench.severity, event.now,
                         bench.judge.findings()[0].cause});
  }
}

}  // namespace cubicheck
