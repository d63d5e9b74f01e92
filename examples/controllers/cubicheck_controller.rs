//! cubicheck_controller.h for Rust. Implement `Controller`, and return `&<Yours>::TABLE` from an
//! exported `cubicheck_get_controller`. The header says what each name means. A panic aborts, and
//! cubicheck reports it as a crash.
#![allow(dead_code)]

use std::ffi::c_void;

pub const SHOWS_SSTHRESH: u32 = 1;
pub const SHOWS_RECOVERY_START: u32 = 2;
pub const TAKES_ECN: u32 = 4;
pub const TAKES_PERSISTENT_CONGESTION: u32 = 8;
pub const TAKES_FRAMES: u32 = 0x10;
pub const TAKES_SENDER_STATE: u32 = 0x20;
pub const TAKES_LATE_ACK: u32 = 0x40;
pub const TAKES_PROBE_TIMEOUT: u32 = 0x80;
pub const TAKES_RETRANSMISSION_TIMEOUT: u32 = 0x100;
pub const TAKES_DISCARD: u32 = 0x200;
pub const TAKES_MSS: u32 = 0x400;
pub const TAKES_PATH: u32 = 0x800;
pub const TAKES_UNCOUNTED: u32 = 0x1000;
pub const TAKES_MTU_PROBE: u32 = 0x2000;
pub const TAKES_CLOCK: u32 = 0x4000;
pub const SHOWS_CAN_SEND: u32 = 0x8000;
pub const SHOWS_VARIABLES: u32 = 0x10000;

pub const SEND: i64 = 0;
pub const ACK: i64 = 1;
pub const LOSS: i64 = 2;
pub const ECN: i64 = 3;
pub const PERSISTENT_CONGESTION: i64 = 4;
pub const LATE_ACK: i64 = 5;
pub const PROBE_TIMEOUT: i64 = 6;
pub const RETRANSMISSION_TIMEOUT: i64 = 7;
pub const DISCARD: i64 = 8;
pub const MSS: i64 = 9;
pub const PATH: i64 = 10;
pub const OLD_PATH_ACK: i64 = 11;
pub const OLD_PATH_LOSS: i64 = 12;
pub const UNCOUNTED_SEND: i64 = 13;
pub const UNCOUNTED_ACK: i64 = 14;
pub const UNCOUNTED_LOSS: i64 = 15;
pub const MTU_PROBE: i64 = 16;
pub const MTU_PROBE_LOSS: i64 = 17;
pub const FRAME: i64 = 64;

pub const UNSET: i64 = i64::MIN;

#[repr(C)]
pub struct Connection {
    pub mss: i64,
    pub initial_window: i64,
    pub hystart: i64,
    pub now: i64,
}

#[repr(C)]
pub struct Packet {
    pub number: i64,
    pub sent_at: i64,
    pub bytes: i64,
}

#[repr(C)]
pub struct Event {
    pub kind: i64,
    pub now: i64,
    packets: *const Packet,
    packet_count: usize,
    pub bytes_in_flight: i64,
    pub latest_rtt: i64,
    pub min_rtt: i64,
    pub mss: i64,
    pub count: i64,
    lost: *const Packet,
    lost_count: usize,
    pub marked: i64,
    pub persistent_congestion: i64,
    pub smoothed_rtt: i64,
    pub rtt_variation: i64,
    pub ack_delay: i64,
    pub prior_in_flight: i64,
    pub cwnd_limited: i64,
    pub app_limited: i64,
}

impl Event {
    pub fn packets(&self) -> &[Packet] {
        self.slice(self.packets, self.packet_count)
    }

    pub fn lost(&self) -> &[Packet] {
        self.slice(self.lost, self.lost_count)
    }

    fn slice(&self, first: *const Packet, count: usize) -> &[Packet] {
        if count == 0 {
            return &[];
        }
        // SAFETY: only cubicheck makes events, and their packets last as long as they do.
        unsafe { std::slice::from_raw_parts(first, count) }
    }

    /// Panics if the event has no packets.
    pub fn newest(&self) -> &Packet {
        &self.packets()[self.packet_count - 1]
    }
}

#[repr(C)]
pub struct State {
    pub cwnd: i64,
    pub ssthresh: i64,
    pub recovery_start: i64,
    pub can_send: i64,
    variables: *mut Variable,
    variable_count: usize,
}

#[repr(C)]
struct Variable {
    name: *const u8,
    text: *const u8,
    number: i64,
}

/// Each string must end in `\0`.
impl State {
    pub fn show_number(&mut self, name: &'static str, number: i64) {
        self.show(name, std::ptr::null(), number);
    }

    pub fn show_text(&mut self, name: &'static str, text: &'static str) {
        self.show(name, terminated(text), 0);
    }

    fn show(&mut self, name: &'static str, text: *const u8, number: i64) {
        if self.variable_count < 32 {
            let name = terminated(name);
            // SAFETY: only cubicheck makes a state, with room for 32.
            unsafe { *self.variables.add(self.variable_count) = Variable { name, text, number } };
            self.variable_count += 1;
        }
    }
}

fn terminated(text: &'static str) -> *const u8 {
    assert!(text.ends_with('\0'), "{text:?} must end in \\0");
    text.as_ptr()
}

#[repr(C)]
pub struct Table {
    abi_version: u32,
    features: u32,
    create: extern "C" fn(&Connection) -> *mut c_void,
    on_event: unsafe extern "C" fn(*mut c_void, &Event),
    observe: unsafe extern "C" fn(*const c_void, &mut State),
    destroy: unsafe extern "C" fn(*mut c_void),
}

pub trait Controller: Sized {
    const FEATURES: u32;
    fn new(connection: &Connection) -> Self;
    fn on_event(&mut self, event: &Event);
    fn observe(&self, state: &mut State);

    const TABLE: Table = Table {
        abi_version: if Self::FEATURES < TAKES_FRAMES { 1 } else { 2 },
        features: Self::FEATURES,
        create: create::<Self>,
        on_event: on_event::<Self>,
        observe: observe::<Self>,
        destroy: destroy::<Self>,
    };
}

extern "C" fn create<C: Controller>(connection: &Connection) -> *mut c_void {
    Box::into_raw(Box::new(C::new(connection))).cast()
}

// SAFETY, for these three: `this` is what `create::<C>` returned, and has not been destroyed.
unsafe extern "C" fn on_event<C: Controller>(this: *mut c_void, event: &Event) {
    unsafe { (*this.cast::<C>()).on_event(event) }
}

unsafe extern "C" fn observe<C: Controller>(this: *const c_void, state: &mut State) {
    unsafe { (*this.cast::<C>()).observe(state) }
}

unsafe extern "C" fn destroy<C: Controller>(this: *mut c_void) {
    drop(unsafe { Box::from_raw(this.cast::<C>()) })
}
