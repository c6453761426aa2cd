// What survives a reload. It is kept for this tab alone: other programs use the same address at other times, and
// could read storage that lasts.

const PREFIX = "mrc-ere ";

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name));
  } catch {
    // A browser may forbid storage, above all in a frame.
    return null;
  }
}

/** Keep a value if there is room for it. Its older value goes in any case. */
export function keep(name, value) {
  try {
    sessionStorage.removeItem(PREFIX + name);
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
