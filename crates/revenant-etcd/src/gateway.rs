//! The four calls that a lease needs, over etcd's JSON gateway. Each blocks until it is answered or times out.
//!
//! The gateway writes bytes in Base64 and 64-bit numbers as strings, and leaves out whatever is zero.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use ureq::{Agent, http::Uri};

use crate::{error::Error, tls::PemFiles};

const ANSWER_BYTES_MAX: u64 = 64 << 10;

/// One of etcd's own leases: a key that is put with it is deleted when it runs out.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Grant {
    #[serde(rename = "ID")]
    pub(crate) id: String,
    /// In seconds. One that has run out has none.
    #[serde(rename = "TTL")]
    ttl: Option<String>,
}

impl Grant {
    /// How long it lasts from when it was asked for.
    pub(crate) fn length(&self) -> Option<Duration> {
        let seconds: u32 = self.ttl.as_ref()?.parse().ok()?;
        Some(Duration::from_secs(seconds.into()))
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Entry {
    /// It changes with every write.
    pub(crate) mod_revision: String,
    #[serde(default)]
    value: String,
    /// The id of its grant.
    pub(crate) lease: Option<String>,
}

impl Entry {
    pub(crate) fn text(&self) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(&self.value).ok()?).ok()
    }
}

/// A write that is made only if its key is still as it was read.
pub(crate) struct Swap<'a> {
    pub(crate) key: &'a str,
    pub(crate) was: Option<&'a Entry>,
    pub(crate) value: &'a str,
    pub(crate) grant: Option<&'a Grant>,
}

#[derive(Deserialize)]
struct Renewal {
    result: Grant,
}

#[derive(Deserialize)]
struct Transaction {
    #[serde(default)]
    succeeded: bool,
    #[serde(default)]
    responses: Vec<Response>,
}

#[derive(Deserialize)]
struct Response {
    #[serde(default)]
    response_range: Range,
}

#[derive(Default, Deserialize)]
struct Range {
    #[serde(default)]
    kvs: Vec<Entry>,
}

/// The members of one etcd cluster. After a failure it turns to the next.
pub(crate) struct Gateway {
    agent: Agent,
    urls: Vec<String>,
}

impl Gateway {
    pub(crate) fn new(urls: &str, files: &PemFiles, timeout: Duration) -> Result<Self, Error> {
        let urls = urls.split(',').map(|url| check_url(url.trim(), files));
        let config = Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(files.read()?);
        Ok(Self { urls: urls.collect::<Result<_, _>>()?, agent: config.build().into() })
    }

    pub(crate) fn members(&self) -> usize {
        self.urls.len()
    }

    pub(crate) fn grant(&mut self, length: Duration) -> Result<Grant, Error> {
        self.call("lease/grant", json!({ "TTL": length.as_secs_f64().ceil() as u64 }))
    }

    pub(crate) fn renew(&mut self, grant: &Grant) -> Result<Grant, Error> {
        Ok(self.call::<Renewal>("lease/keepalive", json!({ "ID": grant.id }))?.result)
    }

    pub(crate) fn revoke(&mut self, grant: &Grant) -> Result<(), Error> {
        self.call::<Value>("lease/revoke", json!({ "ID": grant.id })).map(drop)
    }

    /// Reads the keys at one moment, which a majority of the cluster confirms.
    pub(crate) fn read(&mut self, keys: [&str; 2]) -> Result<[Option<Entry>; 2], Error> {
        let reads =
            keys.map(|key| json!({ "request_range": { "key": BASE64_STANDARD.encode(key) } }));
        let answer: Transaction = self.call("kv/txn", json!({ "success": reads }))?;
        let responses: [Response; 2] =
            answer.responses.try_into().map_err(|_| self.fail("its answer lacks the keys"))?;
        Ok(responses.map(|response| response.response_range.kvs.into_iter().next()))
    }

    /// Makes both writes or neither, and returns which.
    pub(crate) fn swap(&mut self, swaps: [Swap<'_>; 2]) -> Result<bool, Error> {
        let mut conditions: Vec<Value> = Vec::new();
        let mut writes: Vec<Value> = Vec::new();
        for Swap { key, was, value, grant } in swaps {
            let key = BASE64_STANDARD.encode(key);
            let revision: &str = was.map_or("0", |entry| &entry.mod_revision);
            let grant: &str = grant.map_or("0", |grant| &grant.id);
            conditions.push(json!({ "key": key, "target": "MOD", "mod_revision": revision }));
            writes.push(json!({
                "request_put": { "key": key, "value": BASE64_STANDARD.encode(value), "lease": grant }
            }));
        }
        let request = json!({ "compare": conditions, "success": writes });
        Ok(self.call::<Transaction>("kv/txn", request)?.succeeded)
    }

    fn call<T: DeserializeOwned>(&mut self, path: &str, request: Value) -> Result<T, Error> {
        let sent = self.agent.post(format!("{}/v3/{path}", self.urls[0])).send_json(request);
        let mut response = sent.map_err(|error| self.fail(error))?;
        let status = response.status();
        let body = response.body_mut().with_config().limit(ANSWER_BYTES_MAX).read_to_vec();
        let body: Vec<u8> = body.map_err(|error| self.fail(error))?;
        if !status.is_success() {
            let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
            return Err(self.fail(format!("{status}, {}", answer["message"])));
        }
        serde_json::from_slice(&body)
            .map_err(|error| self.fail(format!("its answer is not etcd's ({error})")))
    }

    fn fail(&mut self, problem: impl ToString) -> Error {
        let url = self.urls[0].clone();
        self.urls.rotate_left(1);
        Error::Unreachable { url, problem: problem.to_string() }
    }
}

fn check_url(url: &str, files: &PemFiles) -> Result<String, Error> {
    let parsed: Option<Uri> = url.parse().ok();
    let parsed = parsed.filter(|uri| uri.path() == "/" && uri.query().is_none());
    match parsed.as_ref().and_then(Uri::scheme_str) {
        Some("https") if files.roots.is_none() => Err(Error::NoRoots(url.to_owned())),
        Some("http" | "https") => Ok(url.trim_end_matches('/').to_owned()),
        _ => Err(Error::Url(url.to_owned())),
    }
}
