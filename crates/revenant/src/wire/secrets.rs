//! Secrets, and how one end proves to the other that it has one.

use std::fmt;

use crate::{error::Error, schema::Net};

#[cfg(not(target_family = "wasm"))]
pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::NoRandomNumbers(error.to_string()))?;
    Ok(bytes)
}

/// An Authority in a browser cannot listen, so its only Owner is in the same page.
#[cfg(target_family = "wasm")]
pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N], Error> {
    use std::hash::{BuildHasher, RandomState};
    Ok(std::array::from_fn(|position| RandomState::new().hash_one(position) as u8))
}

/// A SHA-256 hash that stands for a secret.
#[derive(Net, Clone, Copy)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(secret: &[u8]) -> Self {
        Self(hmac_sha256::Hash::hash(secret))
    }

    /// Compares in a time that does not tell how much of a guess was right.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let wrong = self.0.iter().zip(other.0).fold(0, |wrong, (a, b)| wrong | (a ^ b));
        std::hint::black_box(wrong) == 0
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Digest").finish_non_exhaustive()
    }
}

/// The secret that an Authority and its [`Standby`](crate::Standby) share. Whoever has it can read the whole
/// match, and take it over.
#[derive(Clone, Debug)]
pub struct StandbyKey(pub(crate) Digest);

impl StandbyKey {
    /// The key for a secret of at least 16 bytes, which should be random. The secret itself is never sent.
    pub fn new(secret: &[u8]) -> Result<Self, Error> {
        if secret.len() < 16 {
            return Err(Error::Setting { name: "StandbyKey::new", allowed: "at least 16 bytes" });
        }
        Ok(Self(Digest::of(secret)))
    }

    /// What only a holder of the key can work out from a message.
    pub(crate) fn sign(&self, message: &[u8]) -> Digest {
        Digest(hmac_sha256::HMAC::mac(message, self.0.0))
    }
}
