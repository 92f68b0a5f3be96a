// Drop a file of baskets, set the thresholds, and explore the miner's rules.

import {
  ask,
  button,
  card,
  empty,
  field,
  filePicker,
  fill,
  form,
  h,
  percent,
} from "/static/adsum.js";
import { explorer } from "./explorer.js";

const LAYOUTS = {
  "": "Recognise it",
  baskets: "A basket in each row",
  long: "An item in each row",
  "one-hot": "A column for each item",
  attributes: "Attributes and their values",
};

function numberField(label, name, attributes, hint) {
  return field(label, h("input", { name, type: "number", step: "any", ...attributes }), hint);
}

function thresholds() {
  const share = { max: 100, required: true };
  return h(
    "div.thresholds",
    numberField("Support, %", "support", { ...share, min: 0.0001, value: 1 }, "Of all baskets"),
    numberField(
      "Confidence, %",
      "confidence",
      { ...share, min: 0, value: 50 },
      "How often it holds",
    ),
    numberField("Lift", "lift", { min: 0, placeholder: "any" }, "1 is chance"),
    numberField("Most items", "length", { min: 2, step: 1, placeholder: "any" }, "In one rule"),
  );
}

function fileOptions() {
  const layouts = Object.entries(LAYOUTS).map(([value, text]) => h("option", { value }, text));
  const column = (name) => h("input", { name, placeholder: "recognise it" });
  return h(
    "details",
    h("summary.muted", "How the file is laid out"),
    h(
      "div.thresholds",
      field("Layout", h("select", { name: "layout" }, layouts)),
      field("Basket column", column("basket")),
      field("Item column", column("item")),
      field("Separator", column("separator")),
    ),
  );
}

/** 0.7 % is exactly the 0.007 that a person would type, which 0.7 / 100 is not. */
function share(percentage) {
  return Number((percentage / 100).toPrecision(12));
}

function request(file, values) {
  const optional = (text, read = String) => (text ? read(text) : undefined);
  return {
    baskets: file,
    "min-support": share(values.support),
    "min-confidence": share(values.confidence),
    "min-lift": optional(values.lift, Number),
    "max-length": optional(values.length, Number),
    layout: optional(values.layout),
    basket: optional(values.basket),
    item: optional(values.item),
    separator: optional(values.separator),
    by: "lift",
  };
}

export default function ({ root, signal }) {
  let file;
  let running;
  const bar = h("progress", { "aria-label": "Progress" });
  const status = h("span.muted", { role: "status" });
  const busy = h(
    "div.row.grow",
    { hidden: true },
    button("Stop", () => running.abort()),
    h("div.grow", bar),
    status,
  );
  const chosen = h("span.muted");
  const results = h(
    "div.stack",
    card(
      null,
      empty(
        "No rules yet",
        "Drop a file of shopping baskets, or of anything else that comes in sets, to see what goes with what.",
        button("Try a simulated sample", trySample),
      ),
    ),
  );

  function onProgress({ done, total, note }) {
    if (done && total) bar.value = done / total;
    else bar.removeAttribute("value");
    status.textContent = `${note || "mining"}${done && total ? `, ${percent(done / total)}` : "…"}`;
  }

  async function mine(values) {
    if (!file) throw new Error("Choose a file first.");
    const { name } = file;
    running = new AbortController();
    const options = { signal: AbortSignal.any([signal, running.signal]), onProgress };
    onProgress({});
    busy.hidden = false;
    results.classList.add("stale");
    try {
      const page = await ask("miner", "mine-rules", request(file, values), options);
      const none = empty("No rule is that strong", "Lower the support or the confidence.");
      fill(results, page.found ? explorer(page, name, signal) : card(null, none));
      results.classList.remove("stale");
    } finally {
      busy.hidden = true;
    }
  }

  function choose(one) {
    file = one;
    chosen.textContent = one.name;
  }

  async function trySample() {
    const response = await fetch(new URL("sample.csv", import.meta.url), { signal });
    choose(new File([await response.blob()], "groceries-sample.csv"));
    settings.elements.support.value = 4;
    settings.requestSubmit(start);
  }

  const hint = "or click to choose one: CSV, xlsx, Parquet, JSON or FIMI";
  const start = h("button.primary", "Find rules");
  const settings = form(
    mine,
    h(
      "div.columns",
      filePicker("Drop a file of baskets", choose, { hint }),
      h("div.stack.tight", thresholds(), fileOptions()),
    ),
    h("div.row", start, chosen, busy),
  );
  root.append(h("div.stack.mining", card(null, settings), results));
}
