// What outlives the page: the form's fields, and the key to a seat that may still be held.
// A browser may refuse to store anything, and the page then works without.

/**
 * @template T
 * @param {() => T} use
 */
function ifAllowed(use) {
  try {
    return use();
  } catch (error) {
    console.debug("the browser keeps nothing for this page", error);
    return undefined;
  }
}

/** @param {string} name */
export function recallField(name) {
  return ifAllowed(() => localStorage.getItem(`arena ${name}`));
}

/**
 * @param {string} name
 * @param {string} value
 */
export function rememberField(name, value) {
  ifAllowed(() => localStorage.setItem(`arena ${name}`, value));
}

/**
 * A key is kept for this tab alone, and is shown only to the server that gave it.
 * @param {string} url
 */
export function recallSeat(url) {
  const stored = ifAllowed(() => sessionStorage.getItem(`arena seat ${url}`));
  return stored ? Uint8Array.from(stored.split(","), Number) : undefined;
}

/**
 * @param {string} url
 * @param {Uint8Array} key
 */
export function rememberSeat(url, key) {
  ifAllowed(() => sessionStorage.setItem(`arena seat ${url}`, key.join(",")));
}

/** @param {string} url */
export function forgetSeat(url) {
  ifAllowed(() => sessionStorage.removeItem(`arena seat ${url}`));
}
