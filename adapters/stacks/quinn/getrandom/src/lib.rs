//! Stands in for the crate from which quinn's BBR seeds itself, so that a run can be repeated.

use std::cell::Cell;

thread_local! {
    pub static SEED: Cell<u8> = Cell::new(0);
}

pub type Error = std::convert::Infallible;

pub fn getrandom(bytes: &mut [u8]) -> Result<(), Error> {
    bytes.fill(SEED.with(Cell::get));
    Ok(())
}
