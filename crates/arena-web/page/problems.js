// What is wrong with a name, a URL or a connection, in words for a player.

/**
 * @typedef {object} Problem
 * @property {string} message
 * @property {"url" | "name"} [field] The field to put it at, if it is about one.
 */

/**
 * @typedef {object} Ending
 * @property {string} cause A `Cause`, as it is displayed.
 * @property {string} reason
 * @property {boolean} has_played
 */

/** The arena's limit on a `Rename`, in UTF-8. */
const NAME_BYTES_MAX = 24;
/** Spaces, and characters that draw nothing. */
const BLANK = /^[\p{Z}\p{C}\p{M}\p{Default_Ignorable_Code_Point}\u2800]*$/u;

/**
 * @param {string} name
 * @returns {Problem | undefined}
 */
export function problemWithName(name) {
  if (BLANK.test(name)) return { field: "name", message: "Enter a name that others can see." };
  const characters = Array.from(new Intl.Segmenter().segment(name), ({ segment }) => segment);
  let bytes = 0;
  const fitting = characters.findIndex((character) => {
    bytes += new TextEncoder().encode(character).length;
    return bytes > NAME_BYTES_MAX;
  });
  if (fitting === -1) return undefined;
  const extra = characters.length - fitting;
  const message = `This name is too long. Remove ${extra} character${extra === 1 ? "" : "s"}.`;
  return { field: "name", message };
}

/**
 * A browser does not say why a connection failed, so this names the likeliest cause first.
 * @param {string} url
 */
function whyUnreachable(url) {
  if (url.includes("sha256=")) {
    return "The server could not be reached. Check that it is running and has room. Its URL changes when it restarts, so you may need the new one.";
  }
  return "Cannot connect, and this URL has no #sha256=… at its end. Copy the whole URL. If that is all of it, check that the server is running.";
}

/**
 * @param {Ending} ending
 * @param {string} url
 * @returns {Problem}
 */
export function problemOfEnding({ cause, reason, has_played }, url) {
  switch (cause) {
    case "unreachable":
      return { field: "url", message: whyUnreachable(url) };
    case "full":
      return { message: "The match is full. Try again when someone has left." };
    case "wrong version":
    case "other schema":
      return { field: "url", message: "This server runs another game, or another version of it." };
    case "seat lost":
    case "other match":
      return { message: "You were away for too long to keep your seat. Join again for a new one." };
    case "replaced":
      return { message: "You have joined from another window, which now has your seat." };
    case "kicked":
      return { message: `The server has sent you away: ${reason}` };
    default:
      return { message: `${has_played ? "The connection has ended" : "Cannot join"}: ${reason}` };
  }
}
