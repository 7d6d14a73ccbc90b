// Building the page. Strings only ever become text nodes, and the content security policy forbids the rest.

const SVG_TAGS = new Set(["svg", "use", "g", "rect", "path"]);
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

/** The attributes of a control that shows only an icon. */
export const named = (label) => ({ title: label, "aria-label": label });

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
export const reporting = (action) => (event) => action(event).catch((error) => toast(error.message));

const builtIn = new WeakMap();

/** Shows `items`, or `empty` if there are none. Only new and changed items are built. */
export function showList(container, items, build, empty) {
  const [before, built] = [builtIn.get(container), new Map()];
  const keep = (key, make) => built.set(key, before?.get(key) ?? make());
  for (const item of items) keep(JSON.stringify(item), () => build(item));
  if (!items.length) keep(empty.textContent, () => empty);
  builtIn.set(container, built);
  showOnly(container, [...built.values()]);
}

/** Like `replaceChildren`, but elements that stay are not touched, and so keep their focus. */
export function showOnly(container, elements) {
  const wanted = new Set(elements);
  for (const child of [...container.children]) if (!wanted.has(child)) child.remove();
  elements.forEach((element, place) => {
    if (container.children[place] !== element)
      container.insertBefore(element, container.children[place] ?? null);
  });
}

export function pressOnly(buttons, value) {
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === value);
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
