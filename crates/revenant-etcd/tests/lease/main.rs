//! The lease against a real etcd, in real time.

mod etcd;

use std::{fs, net::TcpListener, time::Duration};

use revenant::{
    Lease,
    LeaseRequest::{self, Hold, Inherit},
    LeaseState::{self, Held, Lost, Waiting},
    StandbyId,
};
use revenant_etcd::{Error, EtcdLease};

use crate::etcd::{Etcd, wait_until};

const HEIR: StandbyId = StandbyId::from_bits(1);
const STRANGER: StandbyId = StandbyId::from_bits(2);

fn ends<const N: usize>(etcd: &Etcd) -> [EtcdLease; N] {
    [(); N].map(|()| EtcdLease::connect(&etcd.url, "duel").unwrap())
}

#[track_caller]
fn reach(lease: &mut EtcdLease, request: LeaseRequest, state: LeaseState) {
    wait_until(|| lease.poll(request) == state);
}

#[test]
fn the_heir_waits_while_the_holder_polls_and_inherits_once_it_hangs() {
    let etcd = Etcd::start();
    let [mut server, mut heir, mut stranger] = ends(&etcd);
    reach(&mut server, Hold(Some(HEIR)), Held);

    for _ in 0..300 {
        server.poll(Hold(Some(HEIR)));
        assert_eq!(heir.poll(Inherit(HEIR)), Waiting);
        std::thread::sleep(Duration::from_millis(10));
    }
    reach(&mut stranger, Inherit(STRANGER), Lost);
    reach(&mut heir, Inherit(HEIR), Held);

    assert_eq!(server.poll(Hold(Some(HEIR))), Waiting);
    drop(heir);
    reach(&mut server, Hold(Some(HEIR)), Lost);
}

#[test]
fn an_heir_that_has_been_struck_out_never_inherits() {
    let etcd = Etcd::start();
    let [mut server, mut heir] = ends(&etcd);
    reach(&mut server, Hold(Some(HEIR)), Held);

    assert_ne!(server.poll(Hold(None)), Held);
    reach(&mut server, Hold(None), Held);
    drop(server);

    reach(&mut heir, Inherit(HEIR), Lost);
}

#[test]
fn a_restarted_server_gives_way_to_the_heir_for_good() {
    let etcd = Etcd::start();
    let [mut server, mut heir, mut restarted] = ends(&etcd);
    reach(&mut server, Hold(Some(HEIR)), Held);
    drop(server);

    for _ in 0..20 {
        assert_eq!(restarted.poll(Hold(None)), Waiting);
        std::thread::sleep(Duration::from_millis(10));
    }
    reach(&mut heir, Inherit(HEIR), Held);
    drop(heir);

    reach(&mut restarted, Hold(None), Lost);
}

#[test]
fn a_newcomer_loses_to_a_living_holder_and_follows_a_dead_one() {
    let etcd = Etcd::start();
    let [mut server, mut newcomer, mut restarted] = ends(&etcd);
    reach(&mut server, Hold(Some(HEIR)), Held);

    wait_until(|| {
        server.poll(Hold(Some(HEIR)));
        newcomer.poll(Hold(None)) == Lost
    });

    reach(&mut restarted, Hold(None), Held);
}

#[test]
fn a_holder_writes_its_keys_again_if_etcd_has_lost_them() {
    let etcd = Etcd::start();
    let [mut server, mut heir] = ends(&etcd);
    reach(&mut server, Hold(None), Held);

    // From the least key on, to the end.
    let everything = serde_json::json!({ "key": "AA==", "range_end": "AA==" });
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    agent.post(format!("{}/v3/kv/deleterange", etcd.url)).send_json(everything).unwrap();

    reach(&mut server, Hold(Some(HEIR)), Held);
    drop(server);
    reach(&mut heir, Inherit(HEIR), Held);
}

#[cfg(unix)]
#[test]
fn a_holder_is_unsure_while_etcd_is_silent_and_holds_again_after() {
    let etcd = Etcd::start();
    let signal = |name: &str| {
        let script = format!("kill -{name} {}", etcd.process.id());
        assert!(std::process::Command::new("sh").args(["-c", &script]).status().unwrap().success());
    };
    let [mut server] = ends(&etcd);
    reach(&mut server, Hold(None), Held);

    signal("STOP");
    reach(&mut server, Hold(None), Waiting);
    signal("CONT");

    reach(&mut server, Hold(None), Held);
}

#[test]
fn a_silent_member_is_passed_over_and_other_names_are_other_leases() {
    let etcd = Etcd::start();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("http://{}", silent.local_addr().unwrap());
    let urls = format!("{silent}, {}/", etcd.url);

    let [mut one, mut other] =
        ["one", "two words"].map(|name| EtcdLease::connect(&urls, name).unwrap());

    wait_until(|| [one.poll(Hold(None)), other.poll(Hold(None))] == [Held; 2]);
    let refusal = EtcdLease::connect(&silent, "one").unwrap_err();
    assert!(
        refusal.to_string().starts_with(&format!("etcd does not answer at {silent}")),
        "{refusal}"
    );
}

#[test]
fn bad_settings_are_named() {
    for url in ["", "127.0.0.1:2379", "ftp://127.0.0.1", "http://127.0.0.1:2379/v3", "http://a b"] {
        assert!(matches!(EtcdLease::connect(url, "duel"), Err(Error::Url(_))), "{url}");
    }
    let url = "https://127.0.0.1:1";
    assert!(matches!(EtcdLease::connect(url, "duel"), Err(Error::NoRoots(_))));
    assert!(matches!(EtcdLease::connect(url, ""), Err(Error::Name)));
    assert!(matches!(
        EtcdLease::builder().length(Duration::ZERO).connect(url, "duel"),
        Err(Error::Length)
    ));
    let no_pem = EtcdLease::builder().roots_pem_file(env!("CARGO_MANIFEST_PATH"));
    assert!(matches!(no_pem.connect(url, "duel"), Err(Error::Pem { .. })));
}

#[test]
fn over_tls_each_side_checks_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let [(chain, key), (other_chain, _)] = ["own", "other"].map(|name| {
        let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        let pair = rcgen::KeyPair::generate().unwrap();
        let (chain, key) = (folder.path().join(name), folder.path().join(format!("{name}.key")));
        fs::write(&chain, params.self_signed(&pair).unwrap().pem()).unwrap();
        fs::write(&key, pair.serialize_pem()).unwrap();
        (chain.display().to_string(), key.display().to_string())
    });
    let options = [
        format!("--cert-file={chain}"),
        format!("--key-file={key}"),
        format!("--trusted-ca-file={chain}"),
        "--client-cert-auth".to_owned(),
    ];
    let etcd = Etcd::start_with("https", &options);
    let known = EtcdLease::builder().certificate_pem_files(&chain, &key);
    let connect = || known.clone().roots_pem_file(&chain).connect(&etcd.url, "duel");
    wait_until(|| connect().is_ok());

    reach(&mut connect().unwrap(), Hold(None), Held);
    assert!(known.clone().roots_pem_file(&other_chain).connect(&etcd.url, "duel").is_err());
    assert!(EtcdLease::builder().roots_pem_file(&chain).connect(&etcd.url, "duel").is_err());
}
