//! Why a lease could not be set up.

use std::{io, path::PathBuf};

/// Why an [`EtcdLease`](crate::EtcdLease) could not be set up. It displays as one sentence.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not the address of an etcd server.
    #[error("{0:?} is not an etcd URL: write it like http://127.0.0.1:2379")]
    Url(String),
    /// The lease's name is empty or too long.
    #[error("the name of a lease must have from 1 to 512 bytes")]
    Name,
    /// The lease's length is out of range.
    #[error("the length of a lease must be from 1 second to 1 hour")]
    Length,
    /// A URL starts with `https`, and no certificates were given to check the server against.
    #[error("{0} needs the certificate of etcd's authority, in a PEM file")]
    NoRoots(String),
    /// A PEM file is missing or does not hold what it should.
    #[error("cannot use {}: {problem}", path.display())]
    #[non_exhaustive]
    Pem {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// No server gave an answer that etcd would give.
    #[error("etcd does not answer at {url}: {problem}")]
    #[non_exhaustive]
    Unreachable {
        /// The last server that was tried.
        url: String,
        /// What happened there.
        problem: String,
    },
    /// The system has no thread to spare.
    #[error("cannot start the lease's thread: {0}")]
    Thread(io::Error),
}
