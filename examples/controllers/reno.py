"""RFC 9002 NewReno on whole frames, as a process. reno.c, reno.rs and go/ are the same."""

import json
import sys
from typing import Any

Line = dict[str, Any]
EVENTS = ["frame", "ecn", "persistent-congestion", "connections"]


class Reno:
    def __init__(self, header: Line) -> None:
        self.mss: int = header["mss"]
        self.cwnd: int = self.mss * header["initial_window"]
        self.ssthresh = 2**53
        self.recovery_start: int | None = None
        self.bytes_acked = 0

    def is_fresh(self, packet: Line) -> bool:
        return self.recovery_start is None or packet["sent_at"] > self.recovery_start

    def on_congestion(self, now: int, newest: Line) -> None:
        if self.is_fresh(newest):  # §7.3.2
            self.recovery_start = now
            self.cwnd = self.ssthresh = max(self.cwnd // 2, 2 * self.mss)
            self.bytes_acked = 0

    def on_acked(self, size: int) -> None:
        if self.cwnd < self.ssthresh:  # §7.3.1
            self.cwnd += size
            return
        self.bytes_acked += size  # §7.3.3
        if self.bytes_acked >= self.cwnd:
            self.bytes_acked -= self.cwnd
            self.cwnd += self.mss

    def on_event(self, event: Line) -> None:
        if event["ev"] == "loss" or event.get("marked"):
            self.on_congestion(event["t"], event["packets"][-1])
        if event.get("lost"):
            self.on_congestion(event["t"], event["lost"][-1])
        if event.get("persistent_congestion"):  # §7.6.2
            self.cwnd, self.recovery_start = 2 * self.mss, None
        if event["ev"] == "frame" and not event["app_limited"]:  # §7.8
            for packet in filter(self.is_fresh, event["packets"]):
                self.on_acked(packet["bytes"])

    def answer(self) -> Line:
        return {
            "cwnd": self.cwnd,
            "ssthresh": self.ssthresh,
            "recovery_start": self.recovery_start,
            "variables": {"phase": "slow start" if self.cwnd < self.ssthresh else "avoidance"},
        }


def main() -> None:
    connections: dict[int, Reno] = {}
    for text in sys.stdin:
        line = json.loads(text)
        number = line.get("conn", 0)
        if "format" in line:
            connections[number] = Reno(line)
            answer = connections[number].answer() | {"events": EVENTS}
        else:
            connections[number].on_event(line)
            answer = connections[number].answer()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
