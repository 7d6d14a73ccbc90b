// News that any view may act on:
// - "status", after each look at the server;
// - "deleted", with a set of the items' ids, which is empty if they were deleted from elsewhere;
// - "edited", when labels or metadata have changed;
// - "alerts", when one is saved or removed.

const events = new EventTarget();

export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
