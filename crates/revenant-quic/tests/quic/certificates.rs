//! A client joins only the server that its URL or its roots vouch for.

use std::fs;
use std::path::PathBuf;

use revenant::transport::Transport;
use revenant_quic::{Client, Server};
use tempfile::TempDir;

use crate::harness::{LOOPBACK, assert_says, closed, outcome};

/// A self-signed certificate for `localhost`, in files.
struct Pem {
    chain: PathBuf,
    key: PathBuf,
    _directory: TempDir,
}

impl Pem {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let (chain, key) = (directory.path().join("chain.pem"), directory.path().join("key.pem"));
        let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        fs::write(&chain, made.cert.pem()).unwrap();
        fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        Self { chain, key, _directory: directory }
    }

    fn serve_as(&self, host: &str) -> Server {
        let builder = Server::builder().certificate_pem_files(&self.chain, &self.key);
        builder.public_host(host).bind(LOOPBACK).unwrap()
    }

    fn client(&self, server: &Server) -> Client {
        Client::builder().roots_pem_file(&self.chain).connect(&server.url()).unwrap()
    }
}

#[test]
fn another_servers_hash_is_refused() {
    let (server, other) = (Server::bind(LOOPBACK).unwrap(), Server::bind(LOOPBACK).unwrap());
    let (right, wrong) = (server.local_addr().to_string(), other.local_addr().to_string());
    let mut client = Client::connect(&other.url().replace(&wrong, &right)).unwrap();

    assert_says(outcome(&mut client).unwrap_err(), "does not match the hash");
}

#[test]
fn leaving_out_the_hash_does_not_skip_verification() {
    let server = Server::bind(LOOPBACK).unwrap();
    let mut client = Client::connect(&format!("https://{}", server.local_addr())).unwrap();

    assert_says(outcome(&mut client).unwrap_err(), "is not trusted");
}

#[test]
fn a_real_certificate_is_verified_against_the_given_roots_and_the_host() {
    let pem = Pem::new();
    let (server, misnamed) = (pem.serve_as("localhost"), pem.serve_as("127.0.0.1"));
    assert_eq!(server.url(), format!("https://localhost:{}/", server.local_addr().port()));

    outcome(&mut pem.client(&server)).unwrap();
    assert_says(outcome(&mut Pem::new().client(&server)).unwrap_err(), "is not trusted");
    assert_says(outcome(&mut pem.client(&misnamed)).unwrap_err(), "not valid for name");
}

#[test]
fn a_real_certificate_is_renewed_while_links_stay_open() {
    let (pem, renewed, old) = (Pem::new(), Pem::new(), Pem::new());
    fs::copy(&pem.chain, &old.chain).unwrap();
    let mut server = pem.serve_as("localhost");
    let mut early = pem.client(&server);
    let (link, _) = (outcome(&mut server).unwrap(), outcome(&mut early).unwrap());

    fs::copy(&renewed.chain, &pem.chain).unwrap();
    assert_says(server.reload_certificate().unwrap_err(), "does not go with");
    outcome(&mut old.client(&server)).unwrap();
    fs::copy(&renewed.key, &pem.key).unwrap();
    server.reload_certificate().unwrap();

    outcome(&mut renewed.client(&server)).unwrap();
    assert_says(outcome(&mut old.client(&server)).unwrap_err(), "is not trusted");
    server.close(link, "still here");
    assert_eq!(closed(&mut early), "still here");
}

#[test]
fn a_wrong_pem_file_is_named() {
    let (pem, other) = (Pem::new(), Pem::new());
    let error = |chain: &PathBuf, key: &PathBuf| {
        Server::builder().certificate_pem_files(chain, key).bind(LOOPBACK).unwrap_err()
    };

    assert_says(error(&pem.chain.with_file_name("absent.pem"), &pem.key), "absent.pem");
    assert_says(error(&pem.key, &pem.key), "key.pem: it holds no readable certificate");
    assert_says(error(&pem.chain, &pem.chain), "chain.pem: it holds no readable private key");
    assert_says(error(&pem.chain, &other.key), "does not go with");
}
