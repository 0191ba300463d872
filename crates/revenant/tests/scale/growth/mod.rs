//! Jobs so large that they end only if their cost is about linear. `bench/run.sh growth` times them.

mod jobs;

#[test]
fn children_that_are_queued_for_dying_parents_die_with_them() {
    jobs::orphans(200_000);
}

#[test]
fn a_deep_chain_of_parents_is_built_from_either_end_and_refuses_a_cycle() {
    jobs::chain(100_000);
}

#[test]
fn thousands_of_predicted_spawns_in_each_frame_keep_their_ids() {
    jobs::volleys(4_000);
}

#[test]
fn entities_with_ids_far_apart_arrive_and_leave() {
    jobs::scattered_ids(40_000);
}
