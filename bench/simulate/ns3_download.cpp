#include "bench/simulate/ns3_download.hpp"

#include <ns3/bulk-send-helper.h>
#include <ns3/config.h>
#include <ns3/data-rate.h>
#include <ns3/error-model.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-address-helper.h>
#include <ns3/packet-sink-helper.h>
#include <ns3/packet-sink.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/pointer.h>
#include <ns3/rng-seed-manager.h>
#include <ns3/simulator.h>
#include <ns3/string.h>
#include <ns3/traffic-control-helper.h>
#include <ns3/uinteger.h>

namespace cubicheck::bench {
namespace {

ns3::Time ns3_time(Time time) { return ns3::MicroSeconds(static_cast<std::uint64_t>(time.value)); }
ns3::UintegerValue ns3_size(Bytes bytes) { return {static_cast<std::uint64_t>(bytes.value)}; }

// The sink's trace calls this for each piece of the stream.
struct Progress {
  std::int64_t missing = 0;
  double finished_at = 0;

  // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature
  void receive(ns3::Ptr<const ns3::Packet> packet, const ns3::Address& /*from*/) {
    if (missing -= packet->GetSize(); missing == 0) {
      finished_at = ns3::Simulator::Now().GetSeconds();
      ns3::Simulator::Stop();
    }
  }
};

void add_loss(const LossPhase& phase, ns3::NetDevice& receiver) {
  const auto errors = ns3::CreateObject<ns3::RateErrorModel>();
  errors->SetUnit(ns3::RateErrorModel::ERROR_UNIT_PACKET);
  errors->SetRate(phase.rate);
  receiver.SetAttribute("ReceiveErrorModel", ns3::PointerValue{errors});
  ns3::Simulator::Schedule(ns3_time(phase.until), &ns3::ErrorModel::Disable, errors);
}

}  // namespace

double ns3_download(const Scenario& scenario, std::uint64_t run) {
  ns3::RngSeedManager::SetRun(run);
  ns3::Config::SetDefault("ns3::TcpL4Protocol::SocketType", ns3::StringValue{"ns3::TcpCubic"});
  ns3::Config::SetDefault("ns3::TcpSocket::SegmentSize", ns3_size(scenario.sender.mss));
  ns3::Config::SetDefault("ns3::TcpSocket::SndBufSize", ns3_size(scenario.path.queue * 2));
  ns3::Config::SetDefault("ns3::TcpSocket::RcvBufSize", ns3_size(scenario.path.queue * 2));

  ns3::NodeContainer nodes;
  nodes.Create(2);
  ns3::PointToPointHelper link;
  link.SetDeviceAttribute(
      "DataRate",
      ns3::DataRateValue{ns3::DataRate{static_cast<std::uint64_t>(scenario.path.bits_per_second)}});
  link.SetChannelAttribute("Delay", ns3::TimeValue{ns3_time(scenario.path.rtt / 2)});
  link.SetQueue("ns3::DropTailQueue", "MaxSize",
                ns3::StringValue{std::to_string(scenario.path.queue.value) + "B"});
  const ns3::NetDeviceContainer devices = link.Install(nodes);
  ns3::InternetStackHelper{}.Install(nodes);
  const ns3::Ipv4InterfaceContainer addresses =
      ns3::Ipv4AddressHelper{"10.0.0.0", "255.255.255.0"}.Assign(devices);
  // Otherwise FQ-CoDel sits before the drop-tail queue, and costs time.
  ns3::TrafficControlHelper{}.Uninstall(devices);
  if (!scenario.loss.empty()) {
    add_loss(scenario.loss[0], *devices.Get(1));
    if (scenario.loss[0].direction == Direction::both) {
      add_loss(scenario.loss[0], *devices.Get(0));
    }
  }

  const ns3::InetSocketAddress destination{addresses.GetAddress(1), 443};
  ns3::BulkSendHelper source{"ns3::TcpSocketFactory", destination};
  source.SetAttribute("MaxBytes", ns3_size(scenario.transfer.size));
  source.SetAttribute("SendSize", ns3_size(scenario.sender.mss * 10));
  source.Install(nodes.Get(0));
  Progress progress{scenario.transfer.size.value};
  ns3::PacketSinkHelper{"ns3::TcpSocketFactory", destination}
      .Install(nodes.Get(1))
      .Get(0)
      ->TraceConnectWithoutContext("Rx", ns3::MakeCallback(&Progress::receive, &progress));

  ns3::Simulator::Run();
  ns3::Simulator::Destroy();
  return progress.finished_at;
}

}  // namespace cubicheck::bench
