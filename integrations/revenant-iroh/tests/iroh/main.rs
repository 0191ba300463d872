//! Real iroh endpoints on loopback, with a relay of the test's own. `.ci/nat` puts them behind routers.

mod failures;
mod harness;
mod playing;
