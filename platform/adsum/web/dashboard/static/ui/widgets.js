// The parts that pages are made of. A tone is "good", "warn", "bad" or "accent".

import { h } from "./dom.js";

const TOAST_SECONDS = 6;
const toasts = h("div.toasts", { role: "status" });
document.body.append(toasts);

export function badge(text, tone) {
  return h("span.badge", { class: tone }, text);
}

export function notice(text, tone) {
  return h("p.notice", { class: tone, role: tone === "bad" ? "alert" : null }, text);
}

export function toast(text, tone) {
  const element = notice(text, tone);
  toasts.append(element);
  if (toasts.children.length > 3) toasts.firstChild.remove();
  setTimeout(() => element.remove(), TOAST_SECONDS * 1000);
}

export function card(title, ...children) {
  return h("section.card.stack", title && h("h2", title), children);
}

export function stat(label, value) {
  return h("div.card.stat", h("span", label), h("strong", value));
}

/** What stands in for missing data: say what to do next. */
export function empty(title, text, ...actions) {
  return h("div.empty", h("h2", title), h("p", text), actions.length > 0 && h("div.row", actions));
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

async function whileBusy(element, work, onError) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") onError(error.message);
  } finally {
    element.ariaBusy = null;
  }
}

/** A button that is busy until `onClick` ends, and shows what it throws. */
export function button(label, onClick, attributes = {}) {
  const onclick = (event) =>
    whileBusy(
      element,
      () => onClick(event),
      (text) => toast(text, "bad"),
    );
  const element = h("button", { type: "button", ...attributes, onclick }, label);
  return element;
}

/** A form that gives `onSubmit` the values of its named controls, and shows what it throws. */
export function form(onSubmit, ...children) {
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  function onsubmit(event) {
    event.preventDefault();
    problem.hidden = true;
    const values = Object.fromEntries(new FormData(element));
    whileBusy(
      event.submitter ?? element,
      () => onSubmit(values),
      (text) => {
        problem.textContent = text;
        problem.hidden = false;
      },
    );
  }
  const element = h("form.stack", { onsubmit }, children, problem);
  return element;
}

/** A modal form. It closes when `onSubmit` succeeds. */
export function dialog(title, verb, onSubmit, ...children) {
  async function submit(values) {
    await onSubmit(values);
    element.close();
  }
  const buttons = [button("Cancel", () => element.close()), h("button.primary", verb)];
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    form(submit, h("h2", title), children, h("footer.row", buttons)),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Columns are `{ title, cell: (row) => children, class }`. The class `number` aligns right. */
export function table(columns, rows) {
  const head = columns.map((column) =>
    h("th", { scope: "col", class: column.class }, column.title),
  );
  const cells = (row) =>
    columns.map((column) => h("td", { class: column.class }, [column.cell(row)]));
  const body = rows.map((row) => h("tr", cells(row)));
  return h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", body)));
}
