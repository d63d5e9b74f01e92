"""cubic.py with the death spiral put in, showing nothing but its window."""

from cubic import Cubic, Line, serve


class Spiral(Cubic):
    last_sent = 0

    def on_send(self, now: int, number: int, size: int) -> None:
        # The bug: the wait for an ACK that empties the flight is taken for idleness.
        if self.in_flight == 0 and self.recovery_start is not None:
            self.recovery_start += now - self.last_sent
        self.last_sent = now
        super().on_send(now, number, size)

    def answer(self) -> Line:
        return {"cwnd": int(self.cwnd)}


if __name__ == "__main__":
    serve(Spiral, [])
