"""aioquic's CUBIC, for --controller-cmd. It makes the calls of QuicPacketRecovery, in its order."""

# aioquic is optional, so it may be absent where types are checked.
# mypy: disable-error-code="import"

import json
import sys
from typing import Any

from aioquic.quic.congestion.cubic import CubicCongestionControl
from aioquic.quic.packet import QuicPacketType
from aioquic.quic.packet_builder import QuicSentPacket
from aioquic.tls import Epoch

Line = dict[str, Any]


def seconds(microseconds: int) -> float:
    # To aioquic, time 0 means "never".
    return 1024 + microseconds / 1e6


def packets_in(listed: list[Line]) -> list[QuicSentPacket]:
    return [
        QuicSentPacket(
            epoch=Epoch.ONE_RTT,
            in_flight=True,
            is_ack_eliciting=True,
            is_crypto_packet=False,
            packet_number=packet["pn"],
            packet_type=QuicPacketType.ONE_RTT,
            sent_time=seconds(packet["sent_at"]),
            sent_bytes=packet["bytes"],
        )
        for packet in listed
    ]


def deliver(cubic: CubicCongestionControl, event: Line) -> None:
    now, packets = seconds(event["t"]), packets_in(event["packets"])
    if event["ev"] == "send":
        cubic.on_packet_sent(packet=packets[0])
    elif event["ev"] == "loss":
        cubic.on_packets_lost(now=now, packets=packets)
    elif event["ev"] == "discard":
        cubic.on_packets_expired(packets=packets)
    else:
        for packet in packets:
            cubic.on_packet_acked(now=now, packet=packet)
        cubic.on_rtt_measurement(now=now, rtt=event["latest_rtt"] / 1e6)
        if event["lost"]:
            cubic.on_packets_lost(now=now, packets=packets_in(event["lost"]))


def main() -> None:
    connections: dict[int, CubicCongestionControl] = {}
    for text in sys.stdin:
        line, answer = json.loads(text), {}
        number = line.get("conn", 0)
        if "format" in line:
            cubic = connections[number] = CubicCongestionControl(max_datagram_size=line["mss"])
            cubic.congestion_window = line["mss"] * line["initial_window"]
            answer = {"events": ["frame", "discard", "clock", "connections"]}
        else:
            cubic = connections[number]
            deliver(cubic, line)
        state = {"cwnd": cubic.congestion_window, "ssthresh": cubic.ssthresh}
        sys.stdout.write(json.dumps(answer | state) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
