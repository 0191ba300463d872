//! The bounds on what the network may make either side hold or do.
//!
//! `docs/guarantees.md` lists those that a game can run into.
//!
//! A datagram or a hello that is over a limit is refused, and such a stream message ends its link. Further bounds
//! are kept beside the code that enforces them:
//!
//! | What | Where |
//! |---|---|
//! | How fast a link may send to the Authority | `authority/sessions/rate.rs` |
//! | Links that have not said hello, and their time to do so | `authority/sessions/links.rs` |
//! | Packets that one update reads | `authority/sessions/receive.rs`, `owner/connection/mod.rs` |
//! | Datagrams that an Owner has not acknowledged | `authority/channel/acks/sent.rs` |
//! | Snapshots whose spawns it has not confirmed | `authority/channel/tenancies.rs` |
//! | Inputs in one report | `wire/messages/report.rs` |
//! | The prediction that an Authority may ask for | `wire/messages/handshake.rs` |
//! | What edits may make of a large value | `wire/codec/edits.rs` |
//! | Predicted spawns that the Authority leaves unsettled | `owner/replica/mod.rs` |
//! | Dead ids that rest in a seat's range, which are at most its size | `owner/prediction/confirmed.rs` |
//! | The size, depth and memory of one value | `schema/codec.rs` |

/// The most that is put in a datagram, whatever the transport offers.
pub(crate) const DATAGRAM_BYTES_MAX: usize = 1400;
/// The least that a transport must carry in one.
pub(crate) const DATAGRAM_BYTES_MIN: usize = 1000;
/// A larger value goes on the stream in chunks.
pub(crate) const INLINE_BYTES_MAX: usize = 512;
/// The size of those chunks. Spawns and despawns pass between them.
pub(crate) const CHUNK_BYTES: usize = 1024;
pub(crate) const INPUT_BYTES_MAX: usize = 256;
pub(crate) const UNRELIABLE_BYTES_MAX: usize = 900;
/// A command, or a reliable message from an Owner.
///
/// The Authority allows 32 bytes of framing beside it, and drops an Owner that sends more.
pub(crate) const UPSTREAM_BYTES_MAX: usize = 64 << 10;
pub(crate) const TOKEN_BYTES_MAX: usize = 4 << 10;
/// Mostly the schema.
pub(crate) const HELLO_BYTES_MAX: usize = 256 << 10;
/// A stream message from the Authority: room for the largest value and its framing.
pub(crate) const DOWNSTREAM_BYTES_MAX: usize = 2 << 20;
/// The Predicted entities of one Owner, encoded.
pub(crate) const GROUP_BYTES_MAX: usize = 8 << 20;
/// The snapshots whose edits of one value a group may have.
pub(crate) const EDIT_CHAIN_MAX: usize = 128;
/// One group, and all that are on their way to an Owner together.
pub(crate) const GROUP_MESSAGE_BYTES_MAX: usize = 2 * GROUP_BYTES_MAX;
/// The most groups on their way to an Owner that later ones are coded against.
pub(crate) const RELIABLE_GROUPS_MAX: usize = 256;
/// A larger group is sent until it has arrived, and not replaced by the next.
pub(crate) const UNRELIABLE_GROUP_BYTES_MAX: usize = 16 << 10;
/// The commands in one report. Others go on the stream.
pub(crate) const REPORT_COMMAND_BYTES_MAX: usize = 300;
/// The writes to owned entities in one report. An input of any size fits beside them and the commands.
pub(crate) const WRITE_BYTES_MAX: usize = 360;
/// How many of one Owner's inputs a group passes on.
pub(crate) const RELAYED_INPUTS_MAX: usize = 16;
/// The commands of one Owner that wait for their frames to commit.
///
/// An Owner holds further ones back, and then fails the call. One that sends more is dropped.
pub(crate) const COMMANDS_PENDING_MAX: usize = 1024;
/// What may wait for a stream that takes nothing, on either side.
///
/// On the Authority, each Predicted entity whose end the Owner has not acknowledged counts 9 bytes towards it.
/// Spawns wait outside it.
pub(crate) const OUTBOX_BYTES_MAX: usize = 16 << 20;
/// The most frames a second.
pub(crate) const FRAME_RATE_MAX: u32 = 1000;
/// Frames and snapshot numbers travel as 16 bits, so no two ends may drift further apart.
pub(crate) const FRAMES_APART_MAX: u64 = 30_000;
/// An input may be stamped this far ahead, however short the prediction limit.
///
/// The bound is twice the prediction limit past the present, if that is more. An input beyond it, or below the
/// horizon, is refused. A command is moved into that span. `OwnerStats` counts both.
pub(crate) const LEAD_SECONDS_LEAST: u64 = 2;
