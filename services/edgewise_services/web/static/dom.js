// Building the page. Strings only ever become text nodes, and the content security policy forbids the rest.

const SVG_TAGS = new Set(["svg", "use", "rect", "path"]);
const TOAST_SECONDS = 6;
const MOST_TOASTS = 3;

export const $ = (selector) => document.querySelector(selector);

/** An element: `h("a.button", {href, onclick}, "text")`. Empty attributes and children are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null) element.setAttribute(key, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const icon = (name) => h("svg.icon", {}, h("use", { href: `#i-${name}` }));

export const notice = (title, advice, action) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, advice), action);

export const errorNotice = (title, error, retry) =>
  notice(title, error.message, error.passing && h("button", { onclick: retry }, "Try again"));

export const failure = (name, reason, action) =>
  h("li", {}, icon("warning"), h("div", {}, h("strong", {}, name), h("p.hint", {}, reason)), action);

export function toast(content, href) {
  const element = h(href ? "a" : "p", { href }, content);
  $("#toasts").append(element);
  if ($("#toasts").children.length > MOST_TOASTS) $("#toasts").firstChild.remove();
  setTimeout(() => element.remove(), TOAST_SECONDS * 1000);
}

/** A listener that shows why `action` failed. */
export const reporting = (action) => () => action().catch((error) => toast(error.message));

const keys = new WeakMap();

/** Shows `items`, or `empty` if there are none. Elements of unchanged items stay put, and keep their focus. */
export function showList(container, items, build, empty) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  if (!items.length) wanted.set(empty.textContent, null);
  for (const child of [...container.children]) if (!wanted.has(keys.get(child))) child.remove();
  [...wanted].forEach(([key, item], place) => {
    if (keys.get(container.children[place]) === key) return;
    const element = item ? build(item) : empty;
    keys.set(element, key);
    container.insertBefore(element, container.children[place] ?? null);
  });
  while (container.children.length > wanted.size) container.lastChild.remove();
}

export function pressOnly(buttons, value) {
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === value);
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
