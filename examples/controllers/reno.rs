//! RFC 9002 NewReno on whole frames, as a library. reno.c, reno.py and go/ are the same.

mod cubicheck_controller;
use cubicheck_controller::*;

struct Reno {
    mss: i64,
    cwnd: i64,
    ssthresh: i64,
    recovery_start: i64,
    bytes_acked: i64,
}

impl Reno {
    /// §7.3.2
    fn on_congestion(&mut self, now: i64, newest: &Packet) {
        if newest.sent_at > self.recovery_start {
            self.recovery_start = now;
            self.cwnd = (self.cwnd / 2).max(2 * self.mss);
            self.ssthresh = self.cwnd;
            self.bytes_acked = 0;
        }
    }

    /// §7.3.1 and §7.3.3
    fn on_acked(&mut self, packet: &Packet) {
        if packet.sent_at <= self.recovery_start {
            return;
        }
        if self.cwnd < self.ssthresh {
            self.cwnd += packet.bytes;
            return;
        }
        self.bytes_acked += packet.bytes;
        if self.bytes_acked >= self.cwnd {
            self.bytes_acked -= self.cwnd;
            self.cwnd += self.mss;
        }
    }
}

impl Controller for Reno {
    const FEATURES: u32 = TAKES_FRAMES
        | TAKES_ECN
        | TAKES_PERSISTENT_CONGESTION
        | SHOWS_SSTHRESH
        | SHOWS_RECOVERY_START
        | SHOWS_VARIABLES;

    fn new(connection: &Connection) -> Self {
        Self {
            mss: connection.mss,
            cwnd: connection.initial_window,
            ssthresh: i64::MAX,
            recovery_start: UNSET,
            bytes_acked: 0,
        }
    }

    fn on_event(&mut self, event: &Event) {
        if event.kind == LOSS || event.marked != 0 {
            self.on_congestion(event.now, event.newest());
        }
        if let Some(newest) = event.lost().last() {
            self.on_congestion(event.now, newest);
        }
        if event.persistent_congestion != 0 {
            self.cwnd = 2 * self.mss; // §7.6.2
            self.recovery_start = UNSET;
        }
        if event.kind == FRAME && event.app_limited == 0 {
            for packet in event.packets() {
                self.on_acked(packet);
            }
        }
    }

    fn observe(&self, state: &mut State) {
        state.cwnd = self.cwnd;
        state.ssthresh = self.ssthresh;
        state.recovery_start = self.recovery_start;
        let is_slow_start = self.cwnd < self.ssthresh;
        state.show_text(
            "phase\0",
            if is_slow_start {
                "slow start\0"
            } else {
                "avoidance\0"
            },
        );
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &Reno::TABLE
}
