use super::*;

fn check_every_rate(has_budget: bool, loss: f64) {
    let mut failures = Vec::new();
    for (send_rate, screen_rate) in
        SEND_RATES.into_iter().flat_map(|sends| SCREEN_RATES.map(|screen| (sends, screen)))
    {
        let rtt = Duration::from_millis(100);
        let seed = u64::from(send_rate * screen_rate);
        let plan = Plan { send_rate, screen_rate, rtt, loss, has_budget, seed };

        let (_, report) = plan.play().unwrap();

        println!("{send_rate} sends, {screen_rate} Hz: {report}");
        failures.extend(
            plan.check(&report).err().map(|violation| (send_rate, screen_rate, violation.claim)),
        );
    }
    assert_eq!(failures, []);
}

#[test]
fn pictures_are_right_at_every_rate() {
    check_every_rate(false, 0.0);
}

#[test]
fn pictures_are_right_at_every_rate_under_a_budget() {
    check_every_rate(true, 0.0);
}

#[test]
fn flaws_are_rare_and_bounded_with_loss() {
    check_every_rate(false, LOSS);
}

#[test]
fn flaws_are_rare_and_bounded_with_loss_under_a_budget() {
    check_every_rate(true, LOSS);
}

#[test]
fn a_crate_is_never_drawn_between_two_parents_though_a_fifth_is_lost_under_a_budget() {
    let rtt = Duration::from_millis(100);
    for seed in 0..20 {
        let plan = Plan { send_rate: 60, screen_rate: 60, rtt, loss: 0.2, has_budget: true, seed };

        let (_, report) = plan.play().unwrap();

        // Its place changes by 100 with its parent. No other actor gets a fifth as far astray.
        assert!(report.overshoot.amount < 20.0, "{report}, in {plan:?}");
    }
}
