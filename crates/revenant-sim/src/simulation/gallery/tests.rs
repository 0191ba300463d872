use super::*;

fn check_every_rate(has_budget: bool, has_loss: bool) {
    let mut failures = Vec::new();
    for (send_rate, screen_rate) in
        SEND_RATES.into_iter().flat_map(|sends| SCREEN_RATES.map(|screen| (sends, screen)))
    {
        let rtt = Duration::from_millis(100);
        let seed = u64::from(send_rate * screen_rate);
        let plan = Plan { send_rate, screen_rate, rtt, has_loss, has_budget, seed };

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
    check_every_rate(false, false);
}

#[test]
fn pictures_are_right_at_every_rate_under_a_budget() {
    check_every_rate(true, false);
}

#[test]
fn flaws_are_rare_and_bounded_with_loss() {
    check_every_rate(false, true);
}

#[test]
fn flaws_are_rare_and_bounded_with_loss_under_a_budget() {
    check_every_rate(true, true);
}
