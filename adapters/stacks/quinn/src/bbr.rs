use quinn_adapter::cubicheck_controller::{Connection, Controller, Table};
use quinn_adapter::{Algorithm, Quinn};
use quinn_proto::congestion::{Bbr, BbrConfig};
use std::sync::Arc;
use std::time::Instant;

struct Choice;

impl Algorithm for Choice {
    type Controller = Bbr;
    const IS_PACED: bool = true;

    fn open(connection: &Connection, _now: Instant) -> Bbr {
        let mut config = BbrConfig::default();
        config
            .max_datagram_size(connection.mss as u64)
            .initial_window(connection.initial_window as u64)
            .minimum_window(4 * connection.mss as u64);
        getrandom::SEED.with(|seed| seed.set(connection.seed as u8));
        Bbr::new(Arc::new(config))
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &Quinn::<Choice>::TABLE
}
