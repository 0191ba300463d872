//! The part of a handshake that lets the protocol grow.
//!
//! An Owner offers a range of versions and the capabilities that it has. The Authority picks the
//! newest version that both speak, and keeps the capabilities that it knows. Each side may add
//! extensions, and skips those that it does not know.

use std::{fmt, ops::RangeInclusive};

use crate::bits::{DecodeError, Put, Reader};

/// A version of the protocol that this build speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protocol {
    /// The first release's. Only the Authority speaks it.
    V1 = 1,
    V2 = 2,
}

impl Protocol {
    pub(crate) const NEWEST: Self = Self::V2;

    pub(crate) fn number(self) -> u64 {
        self as u64
    }

    /// The newest that is among `offered` and not older than `oldest`.
    pub(crate) fn choose(offered: &Versions, oldest: Self) -> Option<Self> {
        let is_common =
            |protocol: &Self| *protocol >= oldest && offered.0.contains(&protocol.number());
        [Self::V2, Self::V1].into_iter().find(is_common)
    }
}

/// The versions that one end speaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Versions(RangeInclusive<u64>);

impl Versions {
    /// Those of this build, from `oldest` on.
    pub(crate) fn from(oldest: Protocol) -> Self {
        Self(oldest.number()..=Protocol::NEWEST.number())
    }

    /// The oldest comes first, where protocol 1 has its only version. So an Authority of the first
    /// release refuses a later Owner, and names both versions.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(*self.0.start());
        out.put_varint(*self.0.end());
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let oldest = reader.varint()?;
        let newest = if oldest > Protocol::V1.number() { reader.varint()? } else { oldest };
        Ok(Self(oldest..=newest.max(oldest)))
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.start(), self.0.end()) {
            (oldest, newest) if oldest == newest => write!(f, "{oldest}"),
            (oldest, newest) => write!(f, "{oldest} to {newest}"),
        }
    }
}

/// A bit for each optional part of a protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Capabilities(u64);

impl Capabilities {
    /// Those that this build has. No bit has a meaning yet.
    pub(crate) const OURS: Self = Self(0);

    /// Those that this build has too.
    pub(crate) fn in_common(self) -> Self {
        Self(self.0 & Self::OURS.0)
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        out.put_varint(self.0);
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        reader.varint().map(Self)
    }
}

/// Writes an extension area: its length, and then each extension's number, length and bytes.
pub(super) fn write_extensions(extensions: &[(u64, &[u8])], out: &mut Vec<u8>) {
    let mut area: Vec<u8> = Vec::new();
    for &(number, bytes) in extensions {
        area.put_varint(number);
        area.put_sized(bytes);
    }
    out.put_sized(&area);
}

/// Gives `read` each extension of an area. It passes over what it does not know, and over whatever
/// follows the part of an extension that it knows.
pub(super) fn read_extensions<'a>(
    reader: &mut Reader<'a>,
    mut read: impl FnMut(u64, Reader<'a>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let mut area = Reader::new(reader.sized()?);
    while !area.is_empty() {
        let number = area.varint()?;
        read(number, Reader::new(area.sized()?))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_common_version_is_chosen() {
        let choose = |offered, oldest| Protocol::choose(&Versions(offered), oldest);

        assert_eq!(choose(2..=9, Protocol::V1), Some(Protocol::V2));
        assert_eq!(choose(1..=1, Protocol::V1), Some(Protocol::V1));
        assert_eq!(choose(1..=1, Protocol::V2), None);
        assert_eq!(choose(3..=9, Protocol::V1), None);
    }
}
