// ns-3's TcpCubic, for `--controller-cmd`. ns-3 is under the GPL, so this is a program of its own.
// The adapter plays the part of TcpSocketBase: it tracks recovery and applies the cut.

#include <ns3/boolean.h>
#include <ns3/simulator.h>
#include <ns3/tcp-cubic.h>
#include <nlohmann/json.hpp>

#include <cstdint>
#include <iostream>
#include <optional>
#include <string>

namespace {

using nlohmann::json;
using State = ns3::TcpSocketState;

class Socket {
 public:
  explicit Socket(const json& header) {
    // The clock is global, and this is the one way to turn it back.
    ns3::Simulator::Destroy();
    state_->m_segmentSize = header.at("mss");
    state_->m_cWnd = state_->m_segmentSize * header.at("initial_window").get<std::uint32_t>();
    state_->m_ssThresh = UINT32_MAX;
    cubic_->SetAttribute("HyStart", ns3::BooleanValue{header.value("hystart", false)});
    cubic_->Init(state_);
  }

  void on(const json& event) {
    advance_to(event.at("t"));
    const auto& kind = event.at("ev").get_ref<const std::string&>();
    const json& packets = event.at("packets");
    state_->m_bytesInFlight = event.at("prior_in_flight").get<std::uint32_t>();
    if (kind == "send") {
      on_send(packets.back());
    } else if (kind == "frame") {
      on_frame(event);
    } else if (kind == "loss") {
      on_congestion(packets.back(), State::CA_RECOVERY);
    }
  }

  void answer(const char* more) const {
    const std::uint32_t ssthresh = state_->m_ssThresh;
    std::cout << R"({"cwnd":)" << state_->m_cWnd.Get() << R"(,"ssthresh":)"
              << (ssthresh == UINT32_MAX ? "null" : std::to_string(ssthresh)) << more << "}\n"
              << std::flush;
  }

 private:
  // A packet's number serves as its sequence number.
  static ns3::SequenceNumber32 end_of(const json& packet) {
    return ns3::SequenceNumber32{packet.at("pn").get<std::uint32_t>() + 1};
  }

  [[nodiscard]] bool is_fresh(const json& packet) const {
    return packet.at("sent_at") > recovery_start_;
  }

  void advance_to(std::int64_t now) {
    if (now > now_) {
      ns3::Simulator::Stop(ns3::MicroSeconds(static_cast<std::uint64_t>(now - now_)));
      ns3::Simulator::Run();
      now_ = now;
    }
  }

  void enter(State::TcpCongState_t state) {
    cubic_->CongestionStateSet(state_, state);
    state_->m_congState = state;
  }

  void on_send(const json& packet) {
    if (state_->m_bytesInFlight.Get() == 0) {
      cubic_->CwndEvent(state_, State::CA_EVENT_TX_START);
    }
    state_->m_highTxMark = end_of(packet);
  }

  // The socket reaches the threshold by the end of recovery; the adapter goes there at once.
  void on_congestion(const json& newest, State::TcpCongState_t state) {
    if (is_fresh(newest)) {
      recovery_start_ = now_;
      enter(state);
      state_->m_ssThresh = cubic_->GetSsThresh(state_, state_->m_bytesInFlight);
      state_->m_cWnd = state_->m_ssThresh.Get();
    }
  }

  void on_frame(const json& frame) {
    const json& newest = frame.at("packets").back();
    if (frame.at("marked")) {
      on_congestion(newest, State::CA_CWR);
    }
    if (!frame.at("lost").empty()) {
      on_congestion(frame.at("lost").back(), State::CA_RECOVERY);
    }
    state_->m_lastAckedSeq = std::max(state_->m_lastAckedSeq, end_of(newest));
    for (const json& packet : frame.at("packets")) {
      uncounted_bytes_ += is_fresh(packet) ? packet.at("bytes").get<std::uint32_t>() : 0;
    }
    const ns3::Time rtt = ns3::MicroSeconds(frame.at("latest_rtt").get<std::uint64_t>());
    // The controller counts whole segments, and the socket carries the rest over.
    const std::uint32_t segments = uncounted_bytes_ / state_->m_segmentSize;
    uncounted_bytes_ %= state_->m_segmentSize;
    state_->m_lastRtt = rtt;
    cubic_->PktsAcked(state_, segments, rtt);
    if (is_fresh(newest)) {
      if (state_->m_congState.Get() != State::CA_OPEN) {
        cubic_->CwndEvent(state_, State::CA_EVENT_COMPLETE_CWR);
        enter(State::CA_OPEN);
      }
      cubic_->IncreaseWindow(state_, segments);
    }
  }

  ns3::Ptr<State> state_ = ns3::CreateObject<State>();
  ns3::Ptr<ns3::TcpCongestionOps> cubic_ = ns3::CreateObject<ns3::TcpCubic>();

  std::int64_t now_ = 0;
  std::int64_t recovery_start_ = -1;
  std::uint32_t uncounted_bytes_ = 0;
};

}  // namespace

int main() try {
  std::ios::sync_with_stdio(false);
  std::optional<Socket> socket;
  for (std::string text; std::getline(std::cin, text);) {
    const json line = json::parse(text);
    if (line.contains("format")) {
      socket.emplace(line).answer(R"(,"events":["frame","ecn"])");
    } else {
      socket.value().on(line);
      socket->answer("");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
