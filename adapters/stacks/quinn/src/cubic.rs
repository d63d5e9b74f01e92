use quinn_adapter::cubicheck_controller::{Connection, Controller, Table};
use quinn_adapter::{Algorithm, Quinn};
use quinn_proto::congestion::{Cubic, CubicConfig};
use std::sync::Arc;
use std::time::Instant;

struct Choice;

impl Algorithm for Choice {
    type Controller = Cubic;
    const IS_PACED: bool = false;

    fn open(connection: &Connection, now: Instant) -> Cubic {
        let mut config = CubicConfig::default();
        config
            .max_datagram_size(connection.mss as u64)
            .initial_window(connection.initial_window as u64)
            .minimum_window(2 * connection.mss as u64);
        Cubic::new(Arc::new(config), now)
    }
}

#[no_mangle]
pub extern "C" fn cubicheck_get_controller() -> &'static Table {
    &Quinn::<Choice>::TABLE
}
