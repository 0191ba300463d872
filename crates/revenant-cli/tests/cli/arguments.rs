use crate::harness::run;

#[test]
fn a_value_out_of_range_is_refused_by_name() {
    let commands: [(&[&str], &[&str]); 5] = [
        (&["demo"], &["--bots", "--seconds", "--rtt", "--jitter", "--loss", "--seed"]),
        (&["serve"], &["--seconds", "--send-rate"]),
        (&["play"], &["--bots", "--seed", "--listen"]),
        (&["bot", "no-url"], &["--count", "--seconds"]),
        (&["trace", "no-file"], &["--rtt", "--loss", "--fps", "--precision"]),
    ];
    for (command, options) in commands {
        for option in options {
            for value in ["NaN", "inf", "-1", "1e300", "1/0", "many", ""] {
                run(&[command, &[option, value]].concat()).assert_refused(option);
            }
        }
    }
}

#[test]
fn zero_is_refused_where_it_means_nothing() {
    run(&["demo", "--bots", "0"]).assert_refused("from 1 to 1000");
    run(&["demo", "--seconds", "0"]).assert_refused("from 0.1 to");
    run(&["trace", "no-file", "--fps", "0"]).assert_refused("from 1 to 1000");
    run(&["trace", "no-file", "--precision", "0"]).assert_refused("such as 0.01 or 1/256");
}

#[test]
fn a_wrong_url_address_name_or_path_is_named() {
    run(&["bot", "nonsense"]).assert_refused("\"nonsense\" is not a join URL");
    run(&["serve", "--listen", "127.0.0.1"]).assert_refused("write it like 127.0.0.1:4433");
    run(&["play", "--name", &"x".repeat(25)]).assert_refused("--name is too long");
    run(&["trace", "no-file", "--json"]).assert_refused("cannot read no-file");
}
