//! quinn's `RttEstimator` has no public constructor, so this has the same fields and is read as one.

use quinn_proto::RttEstimator;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Rtt {
    latest: Duration,
    smoothed: Option<Duration>,
    _var: Duration,
    min: Duration,
}

impl Rtt {
    /// RFC 9002 §6.2.2. Panics if this compiler has laid the two types out differently.
    pub fn initial() -> Self {
        let [min, smoothed, latest, _var] = [1, 2, 3, 4].map(Duration::from_millis);
        let probe = Self {
            latest,
            smoothed: Some(smoothed),
            _var,
            min,
        }
        .estimator();
        assert_eq!(
            [probe.min(), probe.get(), probe.conservative()],
            [min, smoothed, latest]
        );

        let rtt = Duration::from_millis(333);
        Self {
            latest: rtt,
            smoothed: None,
            _var: rtt / 2,
            min: rtt,
        }
    }

    /// RFC 9002 §5.3, with no ACK delay. CUBIC reads only the smoothed RTT.
    pub fn sample(&mut self, latest: Duration, min: Duration) {
        self.smoothed = Some(
            self.smoothed
                .map_or(latest, |smoothed| (7 * smoothed + latest) / 8),
        );
        self.latest = latest;
        self.min = min;
    }

    pub fn estimator(self) -> RttEstimator {
        // SAFETY: the version is pinned, the fields are the same, and `initial` checks their places.
        unsafe { std::mem::transmute(self) }
    }
}
