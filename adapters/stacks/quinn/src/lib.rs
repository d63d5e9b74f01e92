//! quinn's CUBIC, for `--controller-lib`. The adapter plays the part of quinn's `Connection`.

#[path = "../../../../examples/controllers/cubicheck_controller.rs"]
mod cubicheck_controller;
mod rtt;

use cubicheck_controller::*;
use quinn_proto::congestion::{self, Cubic, CubicConfig};
use std::sync::Arc;
use std::time::{Duration, Instant};

struct Quinn {
    cubic: Box<dyn congestion::Controller>,
    /// quinn hears of persistent congestion with the loss, and of ECN after that. A trace has them
    /// in another order, so the ACK's congestion is delivered again from this copy.
    before_congestion: Box<dyn congestion::Controller>,
    marked_sent: Option<Instant>,
    lost_bytes: u64,
    rtt: rtt::Rtt,
    /// Only differences from it matter.
    origin: Instant,
    mss: i64,
    app_limited: bool,
}

fn micros(time: i64) -> Duration {
    Duration::from_micros(time as u64)
}

impl Controller for Quinn {
    const FEATURES: u32 = TAKES_ECN | TAKES_PERSISTENT_CONGESTION;

    fn new(connection: &Connection) -> Self {
        let mut config = CubicConfig::default();
        config
            .max_datagram_size(connection.mss as u64)
            .initial_window(connection.initial_window as u64)
            .minimum_window(2 * connection.mss as u64);
        let origin = Instant::now();
        let cubic = Cubic::new(Arc::new(config), origin);
        Self {
            before_congestion: Box::new(cubic.clone()),
            marked_sent: None,
            cubic: Box::new(cubic),
            lost_bytes: 0,
            rtt: rtt::Rtt::initial(),
            origin,
            mss: connection.mss,
            app_limited: false,
        }
    }

    fn on_event(&mut self, event: &Event) {
        let now = self.origin + micros(event.now);
        let newest = event.newest();
        let newest_sent = self.origin + micros(newest.sent_at);
        match event.kind {
            SEND => self
                .cubic
                .on_sent(now, newest.bytes as u64, newest.number as u64),
            ACK => {
                let rtt = self.rtt.estimator();
                for packet in event.packets() {
                    let sent = self.origin + micros(packet.sent_at);
                    self.cubic
                        .on_ack(now, sent, packet.bytes as u64, self.app_limited, &rtt);
                }
                let in_flight = event.bytes_in_flight as u64;
                self.cubic.on_end_acks(
                    now,
                    in_flight,
                    self.app_limited,
                    Some(newest.number as u64),
                );
                self.rtt
                    .sample(micros(event.latest_rtt), micros(event.min_rtt));
            }
            LOSS => {
                if self.marked_sent.is_none() {
                    self.before_congestion = self.cubic.clone_box();
                }
                self.lost_bytes = event
                    .packets()
                    .iter()
                    .map(|packet| packet.bytes as u64)
                    .sum();
                self.cubic
                    .on_congestion_event(now, newest_sent, false, self.lost_bytes);
            }
            ECN => {
                self.before_congestion = self.cubic.clone_box();
                self.marked_sent = Some(newest_sent);
                self.cubic.on_congestion_event(now, newest_sent, false, 0);
            }
            PERSISTENT_CONGESTION => {
                self.cubic = self.before_congestion.clone_box();
                self.cubic
                    .on_congestion_event(now, newest_sent, true, self.lost_bytes);
                if let Some(sent) = self.marked_sent {
                    self.cubic.on_congestion_event(now, sent, false, 0);
                }
            }
            _ => {}
        }
        if matches!(event.kind, SEND | ACK) {
            self.marked_sent = None;
            // The connection sets this whenever it has sent what it could.
            self.app_limited = (event.bytes_in_flight + self.mss) as u64 <= self.cubic.window();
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
