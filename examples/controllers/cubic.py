"""RFC 9438 CUBIC as a process: cubicheck check --controller-cmd 'python3 cubic.py'."""

import json
import math
import sys
from collections.abc import Callable
from typing import Any

BETA = 0.7
C = 0.4
ALPHA = 3 * (1 - BETA) / (1 + BETA)

Line = dict[str, Any]


class Cubic:
    """One connection. Windows are in bytes, and times in microseconds."""

    def __init__(self, header: Line) -> None:
        self.mss: int = header["mss"]
        self.cwnd: float = self.mss * header["initial_window"]
        self.ssthresh = math.inf
        self.recovery_start: int | None = None
        self.flight: dict[int, tuple[int, int]] = {}  # number: (sent at, bytes)
        self.in_flight = 0
        self.is_cwnd_limited = False
        self.last_ack = 0
        self.w_max = self.cwnd_prior = 0.0
        self.start_epoch()

    def start_epoch(self) -> None:
        self.t = 0.0
        self.w_est = self.cwnd
        self.k: float = (max(self.w_max - self.cwnd, 0) / self.mss / C) ** (1 / 3)

    def w_cubic(self, t: float) -> float:
        return C * (t - self.k) ** 3 * self.mss + max(self.w_max, self.ssthresh)

    def is_in_recovery(self, sent_at: int) -> bool:
        return self.recovery_start is not None and sent_at <= self.recovery_start

    def on_event(self, event: Line) -> None:
        now, kind = event["t"], event["ev"]
        if kind == "send":
            self.on_send(now, event["pn"], event["bytes"])
        elif kind == "ack":
            for number in event["pns"]:
                self.on_acked(now, *self.take(number), event["latest_rtt"])
        elif kind == "loss":
            self.on_congestion(now, max(self.take(n)[0] for n in event["pns"]))
        elif kind == "ecn":
            self.on_congestion(now, self.flight[event["pn"]][0])
        elif kind == "persistent-congestion":  # §4.8
            self.cwnd, self.recovery_start, self.w_max = 2 * self.mss, None, 0
        if kind in ("send", "ack"):
            self.is_cwnd_limited = self.in_flight + self.mss > self.cwnd

    def on_send(self, now: int, number: int, size: int) -> None:
        self.flight[number] = (now, size)
        self.in_flight += size

    def take(self, number: int) -> tuple[int, int]:
        sent_at, size = self.flight.pop(number)
        self.in_flight -= size
        return sent_at, size

    def on_congestion(self, now: int, sent_at: int) -> None:
        if self.is_in_recovery(sent_at):
            return
        self.recovery_start, self.cwnd_prior = now, self.cwnd
        self.w_max = self.cwnd * ((1 + BETA) / 2 if self.cwnd < self.w_max else 1)  # §4.7
        self.cwnd = self.ssthresh = max(int(self.cwnd * BETA), 2 * self.mss)  # §4.6
        self.start_epoch()

    def on_acked(self, now: int, sent_at: int, size: int, rtt: int) -> None:
        waited = now - max(self.last_ack, sent_at)
        self.last_ack = now
        if not self.is_cwnd_limited or self.is_in_recovery(sent_at):
            return
        if self.cwnd < self.ssthresh:
            self.cwnd = min(self.cwnd + size, self.ssthresh)
            self.start_epoch()
            return
        # §5.8: the curve advances only while a full window waits for its ACK.
        self.t += waited / 1e6
        alpha = ALPHA if self.w_est < self.cwnd_prior else 1
        self.w_est += alpha * self.mss * size / self.cwnd  # §4.3
        is_reno_friendly = self.w_cubic(self.t) < self.w_est
        target = min(self.w_cubic(self.t + rtt / 1e6), 1.5 * self.cwnd)  # §4.2
        gain = (
            self.w_est - self.cwnd if is_reno_friendly else (target - self.cwnd) * size / self.cwnd
        )
        self.cwnd += min(max(gain, 0), size / 2)

    def answer(self) -> Line:
        ssthresh = None if self.ssthresh == math.inf else self.ssthresh
        return {"cwnd": int(self.cwnd), "ssthresh": ssthresh, "recovery_start": self.recovery_start}


def answer_batch(controller: Cubic, batch: list[Line]) -> Line:
    """Take the events in order, and list each answer that differs from the one before."""
    changes = []
    before = controller.answer()
    for at, event in enumerate(batch):
        controller.on_event(event)
        if (answer := controller.answer()) != before:
            changes.append(answer | {"at": at})
            before = answer
    return {"done": len(batch), "changes": changes}


def serve(connect: Callable[[Line], Cubic], events: list[str]) -> None:
    """Answer each line of standard input with one line. A header starts a new connection."""
    for text in sys.stdin:
        line = json.loads(text)
        if "format" in line:
            controller = connect(line)
            answer = controller.answer() | {"events": events, "batches": True}
        elif "batch" in line:
            answer = answer_batch(controller, line["batch"])
        else:
            controller.on_event(line)
            answer = controller.answer()
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    serve(Cubic, ["ecn", "persistent-congestion"])
