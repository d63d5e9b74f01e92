//! RFC 9002 NewReno as a library:
//! cubicheck check --controller-lib libnew_reno.so --profile corpus/profiles/newreno.toml

mod cubicheck_controller;
use cubicheck_controller::*;

struct NewReno {
    mss: i64,
    cwnd: i64,
    ssthresh: Option<i64>,
    recovery_start: Option<i64>,
    bytes_acked: i64,
    is_cwnd_limited: bool,
}

impl NewReno {
    fn is_in_recovery(&self, packet: &Packet) -> bool {
        Some(packet.sent_at) <= self.recovery_start
    }

    fn on_acked(&mut self, packet: &Packet) {
        if !self.is_cwnd_limited || self.is_in_recovery(packet) {
            return;
        }
        let ssthresh = self.ssthresh.unwrap_or(i64::MAX);
        if self.cwnd < ssthresh {
            self.cwnd = ssthresh.min(self.cwnd + packet.bytes); // §7.3.1
            return;
        }
        self.bytes_acked += packet.bytes; // §7.3.3
        if self.bytes_acked >= self.cwnd {
            self.bytes_acked -= self.cwnd;
            self.cwnd += self.mss;
        }
    }
}

impl Controller for NewReno {
    const FEATURES: u32 =
        SHOWS_SSTHRESH | SHOWS_RECOVERY_START | TAKES_ECN | TAKES_PERSISTENT_CONGESTION;

    fn new(connection: &Connection) -> Self {
        Self {
            mss: connection.mss,
            cwnd: connection.initial_window,
            ssthresh: None,
            recovery_start: None,
            bytes_acked: 0,
            is_cwnd_limited: false,
        }
    }

    fn on_event(&mut self, event: &Event) {
        match event.kind {
            ACK => event
                .packets()
                .iter()
                .for_each(|packet| self.on_acked(packet)),
            LOSS | ECN if !self.is_in_recovery(event.newest()) => {
                self.cwnd = (self.cwnd / 2).max(2 * self.mss); // §7.3.2
                self.ssthresh = Some(self.cwnd);
                self.recovery_start = Some(event.now);
                self.bytes_acked = 0;
            }
            PERSISTENT_CONGESTION => {
                self.cwnd = 2 * self.mss; // §7.6.2
                self.recovery_start = None;
                self.bytes_acked = 0;
            }
            _ => {}
        }
        if matches!(event.kind, SEND | ACK) {
            self.is_cwnd_limited = event.bytes_in_flight + self.mss > self.cwnd;
            // §7.8
        }
    }

    fn observe(&self, state: &mut State) {
        state.cwnd = self.cwnd;
        state.ssthresh = self.ssthresh.unwrap_or(UNSET);
        state.recovery_start = self.recovery_start.unwrap_or(UNSET);
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &NewReno::TABLE
}
