"""aioquic's CUBIC, for --controller-cmd. The adapter plays the part of QuicPacketRecovery."""

# aioquic is optional, so it may be absent where types are checked.
# mypy: disable-error-code="import"

import json
import sys
from typing import Any

from aioquic.quic.congestion.cubic import CubicCongestionControl
from aioquic.quic.packet import QuicPacketType
from aioquic.quic.packet_builder import QuicSentPacket
from aioquic.tls import Epoch

# To aioquic, time 0 means "never". Its real clock is far from that.
CLOCK_ORIGIN = 1024.0


class Recovery:
    def __init__(self, header: dict[str, Any]) -> None:
        self.cubic = CubicCongestionControl(max_datagram_size=header["mss"])
        self.cubic.congestion_window = header["mss"] * header["initial_window"]
        self.flight: dict[int, QuicSentPacket] = {}

    def on_event(self, event: dict[str, Any]) -> None:
        now = CLOCK_ORIGIN + event["t"] / 1e6
        if event["ev"] == "send":
            packet = self.flight[event["pn"]] = QuicSentPacket(
                epoch=Epoch.ONE_RTT,
                in_flight=True,
                is_ack_eliciting=True,
                is_crypto_packet=False,
                packet_number=event["pn"],
                packet_type=QuicPacketType.ONE_RTT,
                sent_time=now,
                sent_bytes=event["bytes"],
            )
            self.cubic.on_packet_sent(packet=packet)
            return
        packets = [self.flight.pop(number) for number in event["pns"]]
        if event["ev"] == "loss":
            self.cubic.on_packets_lost(now=now, packets=packets)
            return
        for packet in packets:
            self.cubic.on_packet_acked(now=now, packet=packet)
        self.cubic.on_rtt_measurement(now=now, rtt=event["latest_rtt"] / 1e6)


def main() -> None:
    for text in sys.stdin:
        line = json.loads(text)
        if "format" in line:
            recovery = Recovery(line)
        else:
            recovery.on_event(line)
        answer = {"cwnd": recovery.cubic.congestion_window, "ssthresh": recovery.cubic.ssthresh}
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
