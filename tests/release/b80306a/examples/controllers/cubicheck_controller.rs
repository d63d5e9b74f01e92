//! cubicheck_controller.h for Rust. Implement `Controller`, and return `&<Yours>::TABLE` from an
//! exported `cubicheck_get_controller`. A panic aborts, and cubicheck reports it as a crash.
#![allow(dead_code)]

use std::ffi::c_void;

pub const SHOWS_SSTHRESH: u32 = 1;
pub const SHOWS_RECOVERY_START: u32 = 2;
pub const TAKES_ECN: u32 = 4;
pub const TAKES_PERSISTENT_CONGESTION: u32 = 8;

pub const SEND: i64 = 0;
pub const ACK: i64 = 1;
pub const LOSS: i64 = 2;
pub const ECN: i64 = 3;
pub const PERSISTENT_CONGESTION: i64 = 4;

pub const UNSET: i64 = i64::MIN;

#[repr(C)]
pub struct Connection {
    pub mss: i64,
    pub initial_window: i64,
    pub hystart: i64,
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
}

impl Event {
    pub fn packets(&self) -> &[Packet] {
        // SAFETY: only cubicheck makes events, and their packets last as long as they do.
        unsafe { std::slice::from_raw_parts(self.packets, self.packet_count) }
    }

    pub fn newest(&self) -> &Packet {
        &self.packets()[self.packet_count - 1]
    }
}

#[repr(C)]
pub struct State {
    pub cwnd: i64,
    pub ssthresh: i64,
    pub recovery_start: i64,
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
        abi_version: 1,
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
