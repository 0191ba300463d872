//! Revenant on one thread, beside the peers, and the variants that it alone runs.

use bench_revenant::{Derived, Described, Revenant, Wide};
use meter::replication::{run, run_varied};
use workload::{Link, Spec};

fn among(names: &[&str], spec: Spec) -> Option<Spec> {
    names.contains(&spec.name).then_some(spec)
}

fn main() {
    run::<Revenant<false>>("revenant", "default");
    run_varied::<Revenant<true>>("revenant", "grid", |spec| among(&["open-world"], spec));
    run_varied::<Revenant<false, Derived<Wide>>>("revenant", "wide", |spec| {
        among(&["swarm"], spec)
    });
    run_varied::<Revenant<false, Described>>("revenant", "runtime", |spec| {
        among(&["swarm", "crowd"], spec)
    });
    run_varied::<Revenant<false>>("revenant", "predicted", |spec| {
        among(&["crowd"], Spec { predicted: 100, ..spec })
    });
    run_varied::<Revenant<false>>("revenant", "erratic", |spec| {
        among(&["swarm", "crowd"], Spec { is_erratic: true, ..spec })
    });
    run_varied::<Revenant<false>>("revenant", "spread", |spec| {
        among(&["crowd"], Spec { link: Link::SPREAD, ..spec })
    });
}
