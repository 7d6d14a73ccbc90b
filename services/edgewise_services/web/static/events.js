// News that any view may act on: "status" after each look at the server, and "deleted" with a set of item ids.

const events = new EventTarget();

export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
