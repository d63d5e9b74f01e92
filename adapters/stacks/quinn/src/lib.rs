//! quinn's CUBIC, for `--controller-lib`. It makes the calls of quinn's `Connection`, in its order.

#[path = "../../../../examples/controllers/cubicheck_controller.rs"]
mod cubicheck_controller;
mod rtt;

use cubicheck_controller::*;
use quinn_proto::congestion::{Controller as _, Cubic, CubicConfig};
use quinn_proto::RttEstimator;
use std::sync::Arc;
use std::time::{Duration, Instant};

struct Quinn {
    cubic: Cubic,
    /// quinn takes a frame's RTT sample after its packets, so they see the estimate before.
    rtt: RttEstimator,
    /// Only differences from it matter.
    origin: Instant,
}

fn micros(time: i64) -> Duration {
    Duration::from_micros(time as u64)
}

impl Quinn {
    fn at(&self, time: i64) -> Instant {
        self.origin + micros(time)
    }

    fn on_lost(&mut self, now: Instant, lost: &[Packet], is_persistent: bool) {
        if let Some(newest) = lost.last() {
            let bytes = lost.iter().map(|packet| packet.bytes as u64).sum();
            let sent = self.at(newest.sent_at);
            self.cubic
                .on_congestion_event(now, sent, is_persistent, bytes);
        }
    }

    fn on_frame(&mut self, now: Instant, frame: &Event) {
        let app_limited = frame.app_limited != 0;
        for packet in frame.packets() {
            let (sent, bytes) = (self.at(packet.sent_at), packet.bytes as u64);
            self.cubic.on_ack(now, sent, bytes, app_limited, &self.rtt);
        }
        let newest = frame.newest();
        let (in_flight, largest) = (frame.bytes_in_flight as u64, newest.number as u64);
        self.cubic
            .on_end_acks(now, in_flight, app_limited, Some(largest));
        self.rtt = rtt::estimator(
            [
                frame.latest_rtt,
                frame.smoothed_rtt,
                frame.rtt_variation,
                frame.min_rtt,
            ]
            .map(micros),
        );
        self.on_lost(now, frame.lost(), frame.persistent_congestion != 0);
        if frame.marked != 0 {
            let sent = self.at(newest.sent_at);
            self.cubic.on_congestion_event(now, sent, false, 0);
        }
    }
}

impl Controller for Quinn {
    const FEATURES: u32 = TAKES_FRAMES | TAKES_ECN | TAKES_PERSISTENT_CONGESTION | TAKES_CLOCK;

    fn new(connection: &Connection) -> Self {
        let mut config = CubicConfig::default();
        config
            .max_datagram_size(connection.mss as u64)
            .initial_window(connection.initial_window as u64)
            .minimum_window(2 * connection.mss as u64);
        let origin = Instant::now();
        Self {
            cubic: Cubic::new(Arc::new(config), origin + micros(connection.now)),
            rtt: rtt::initial(),
            origin,
        }
    }

    fn on_event(&mut self, event: &Event) {
        let (now, newest) = (self.at(event.now), event.newest());
        match event.kind {
            SEND => self
                .cubic
                .on_sent(now, newest.bytes as u64, newest.number as u64),
            FRAME => self.on_frame(now, event),
            LOSS => self.on_lost(now, event.packets(), false),
            _ => {}
        }
    }

    fn observe(&self, state: &mut State) {
        state.cwnd = self.cubic.window() as i64;
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &Quinn::TABLE
}
