//! quinn's `RttEstimator` has no public constructor, so this has the same fields and is read as one.

use quinn_proto::RttEstimator;
use std::time::Duration;

struct Fields {
    _latest: Duration,
    _smoothed: Option<Duration>,
    _var: Duration,
    _min: Duration,
}

pub fn estimator([latest, smoothed, var, min]: [Duration; 4]) -> RttEstimator {
    let fields = Fields {
        _latest: latest,
        _smoothed: Some(smoothed),
        _var: var,
        _min: min,
    };
    // SAFETY: the version is pinned, the fields are the same, and `initial` checks their places.
    unsafe { std::mem::transmute(fields) }
}

/// RFC 9002 §6.2.2. Panics if this compiler has laid the two types out differently.
pub fn initial() -> RttEstimator {
    let [min, smoothed, latest, var] = [1, 2, 3, 4].map(Duration::from_millis);
    let probe = estimator([latest, smoothed, var, min]);
    assert_eq!(
        [probe.min(), probe.get(), probe.conservative()],
        [min, smoothed, latest]
    );
    let rtt = Duration::from_millis(333);
    estimator([rtt, rtt, rtt / 2, rtt])
}
