//! planted.c in Rust.
#![allow(warnings, unconditional_panic, invalid_reference_casting)]

mod cubicheck_controller;
use cubicheck_controller::*;

struct Planted {
    mss: i64,
    cwnd: i64,
    boundary: i64,
    is_armed: bool,
    has_fired: bool,
    four: [i64; 4],
    kept: i64,
}

/* ABOVE */

/// `k` is 1 after the rare event, and otherwise 0.
fn misbehave(s: &mut Planted, e: &Event, k: i64) {
    /* FAULT */
}

impl Controller for Planted {
    const FEATURES: u32 = SHOWS_RECOVERY_START | TAKES_CLOCK /* FEATURES */;

    fn new(c: &Connection) -> Self {
        Self {
            mss: c.mss,
            cwnd: 10 * c.mss,
            boundary: 0,
            is_armed: false /* CONNECTION */,
            has_fired: false,
            four: [0; 4],
            kept: 0,
        }
    }

    fn on_event(&mut self, e: &Event) {
        let (kind, now) = (e.kind, e.now);
        let (packets, lost) = (e.packets().len(), e.lost().len());
        let second = if packets > 1 { e.packets()[1].bytes } else { 0 };
        let (number, sent_at, bytes) = match e.packets().last() {
            Some(newest) => (newest.number, newest.sent_at, newest.bytes),
            None => (0, 0, 0),
        };
        let is_ack = kind == ACK || kind == FRAME;
        let is_rare = false /* EVENT */;
        let k = self.is_armed || (is_rare && !(false /* LATER */));
        self.is_armed = is_rare && (false /* LATER */);
        if kind == MSS {
            self.mss = e.mss;
            self.cwnd = 10 * self.mss;
        }
        self.boundary = now;
        misbehave(self, e, k as i64);
    }

    fn observe(&self, state: &mut State) {
        state.cwnd = self.cwnd;
        state.recovery_start = self.boundary;
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &Planted::TABLE
}
