//! Revenant on one thread, beside the peers.

use bench_revenant::Revenant;
use meter::replication::{run, run_where};

fn main() {
    run::<Revenant<false>>("revenant", "default");
    run_where::<Revenant<true>>("revenant", "grid", |spec| spec.sight.is_some());
}
