//! Reading and opening quinn's streams in one call.

use quinn_proto::{Connection, Dir, ReadError, StreamId};

/// The peer has finished or reset the stream, or has yet to open it.
pub(super) struct StreamEnded;

/// Hands `take` at most `room` bytes of what has arrived, in order.
pub(super) fn read(
    connection: &mut Connection,
    stream: StreamId,
    mut room: usize,
    mut take: impl FnMut(&[u8]),
) -> Result<(), StreamEnded> {
    let mut stream = connection.recv_stream(stream);
    let mut chunks = stream.read(true).map_err(|_| StreamEnded)?;
    let mut result = Ok(());
    while room > 0 {
        match chunks.next(room) {
            Ok(Some(chunk)) => {
                room -= chunk.bytes.len();
                take(&chunk.bytes);
            }
            Err(ReadError::Blocked) => break,
            Ok(None) | Err(ReadError::Reset(_)) => {
                result = Err(StreamEnded);
                break;
            }
        }
    }
    // This only says whether to transmit, and a link soon does after reading.
    _ = chunks.finalize();
    result
}

/// Opens a stream that starts with these few bytes, if the peer allows both.
pub(super) fn open(connection: &mut Connection, dir: Dir, first: &[u8]) -> Option<StreamId> {
    let stream = connection.streams().open(dir)?;
    (connection.send_stream(stream).write(first) == Ok(first.len())).then_some(stream)
}
