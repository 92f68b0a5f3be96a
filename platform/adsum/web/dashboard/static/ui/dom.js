// Builds elements. A string is always text, never markup.

const LINKS = new Set(["href", "src", "xlink:href"]);
const SCHEMES = new Set(["http:", "https:", "blob:", "mailto:"]);

function isSafeLink(link) {
  return URL.canParse(link, location.href) && SCHEMES.has(new URL(link, location.href).protocol);
}

function isShown(child) {
  return child !== null && child !== undefined && child !== false;
}

function set(element, name, value) {
  if (typeof value === "function") {
    element.addEventListener(name.slice(2).toLowerCase(), value);
  } else if (name === "class") {
    for (const one of String(value || "").split(" ")) if (one) element.classList.add(one);
  } else if (name === "style") {
    for (const [key, part] of Object.entries(value)) element.style.setProperty(key, part);
  } else if (name === "value" && "value" in element) {
    element.value = value;
  } else if (typeof value === "boolean" && !name.startsWith("aria-")) {
    element.toggleAttribute(name, value);
  } else if (!LINKS.has(name) || isSafeLink(value)) {
    element.setAttribute(name, value);
  }
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) set(element, name, value);
  }
  return element;
}

/** `h("a.button", { href, onclick }, "text", child, [more])`. The attributes are optional. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

/** The same for SVG. */
export function svg(selector, ...rest) {
  return build(
    (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag),
    selector,
    rest,
  );
}

/** Replace an element's children. `null`, `undefined` and `false` are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (isShown(child)) element.append(child);
  return element;
}

/** A function that redraws an element from data, but only when the data has changed. */
export function redrawer(element, draw) {
  let last;
  return (data) => {
    const next = JSON.stringify(data);
    if (next !== last) fill(element, draw(data));
    last = next;
  };
}

/**
 * A function that keeps one child of `parent` for each item, so that focus survives an update.
 * `make(item)` gives `{ element, update }`.
 */
export function keyed(parent, keyOf, make) {
  let parts = new Map();
  return (items) => {
    const kept = new Map(items.map((item) => [keyOf(item), parts.get(keyOf(item)) ?? make(item)]));
    for (const [key, part] of parts) if (!kept.has(key)) part.element.remove();
    let next = parent.firstChild;
    for (const item of items) {
      const { element, update } = kept.get(keyOf(item));
      update?.(item);
      if (element === next) next = next.nextSibling;
      else parent.insertBefore(element, next);
    }
    parts = kept;
  };
}
