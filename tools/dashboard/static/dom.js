// Text from a stream or a frame enters the page through here, as text nodes and never as markup.

export const find = (selector) => document.querySelector(selector);

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a selection would vanish every second
}

/** Fill each element whose `data-show` attribute names one of `texts`. */
export function show(view, texts) {
  for (const slot of view.querySelectorAll("[data-show]")) {
    if (slot.dataset.show in texts) setText(slot, texts[slot.dataset.show]);
  }
}

/** Keep `parent`'s children one to each item, by its `key` and in order. Returns those that it removed. */
export function keepInStep(parent, items, templateId, fill = show) {
  const existing = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const template = document.getElementById(templateId).content.firstElementChild;
  const children = items.map(({ key }) => existing.get(key) ?? template.cloneNode(true));
  const kept = new Set(children);
  const removed = [...parent.children].filter((child) => !kept.has(child));
  removed.forEach((child) => child.remove());
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    child.dataset.key = items[place].key;
    fill(child, items[place]);
  });
  return removed;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const scripts = new Map();

/** Runs a library's script, once. If it does not come, the next call tries again. */
export function load(src) {
  if (!scripts.has(src)) {
    const script = Object.assign(element("script", ""), { src });
    const loading = new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
    loading.catch(() => scripts.delete(src));
    scripts.set(src, loading);
  }
  return scripts.get(src);
}
