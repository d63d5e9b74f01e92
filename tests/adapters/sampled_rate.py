"""sampled_rate.c as a process."""

import json
import sys
from typing import Any

Line = dict[str, Any]
ROUNDS = 8


class Rate:
    def __init__(self, header: Line) -> None:
        self.mss: int = header["mss"]
        self.initial_window: int = self.mss * header["initial_window"]
        self.min_rtt = self.round = self.round_ends_at = self.too_much = 0
        self.best_rate = [0] * ROUNDS

    def on_event(self, event: Line) -> None:
        for loss in event["loss_samples"]:
            if not loss["is_app_limited"] and loss["lost"] * 10 > loss["tx_in_flight"]:
                self.too_much = loss["tx_in_flight"]
        if event["ev"] != "frame":
            return
        sample = event["rate_sample"]
        self.min_rtt = event["min_rtt"]
        if sample["prior_delivered"] >= self.round_ends_at and not sample["is_app_limited"]:
            self.round_ends_at = event["total_delivered"]
            self.round += 1
            self.best_rate[self.round % ROUNDS] = 0
            self.too_much = 0 if self.round % ROUNDS == 0 else self.too_much
        slot = self.round % ROUNDS
        self.best_rate[slot] = max(self.best_rate[slot], sample["delivery_rate"])

    def answer(self) -> Line:
        rate = max(self.best_rate)
        window = max(rate * self.min_rtt // 500_000, self.initial_window)
        quarters = 8 if self.round < ROUNDS else (5, 3, 4, 4)[self.round % 4]
        return {
            "cwnd": max(self.too_much, 4 * self.mss) if 0 < self.too_much < window else window,
            "pacing_rate": max(rate * quarters // 4, 1) if rate > 0 else "unpaced",
        }


def main() -> None:
    for text in sys.stdin:
        line = json.loads(text)
        if "format" in line:
            rate = Rate(line)
        else:
            rate.on_event(line)
        print(json.dumps(rate.answer() | {"events": ["rate-samples"]}), flush=True)


if __name__ == "__main__":
    main()
