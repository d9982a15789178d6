// Building the page. Strings only ever become text nodes, so no document can be markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child || child === 0);

/** `make("p.notice", {title: "…"}, "text")`. Children that are false, null or "" are left out. */
export function make(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

/** Replaces what an element holds, and keeps the focus on the control with the same name. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.name;
  element.replaceChildren(...present(children));
  if (focused) {
    const controls = [...element.querySelectorAll("[name]")];
    controls.find((control) => control.name === focused)?.focus({ preventScroll: true });
  }
}

export function table(headings, rows) {
  const row = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  const body = make("tbody", {}, rows.map((cells) => row("td", cells)));
  return make("table", {}, make("thead", {}, row("th", headings)), body);
}

export const notice = (tone, title, text) =>
  make(`p.notice.${tone}`, {}, make("strong", {}, title), " ", text);

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const percent = (ratio) => `${Math.floor(100 * ratio)}%`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 4);
  return `${+(size / 1000 ** power).toFixed(1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
