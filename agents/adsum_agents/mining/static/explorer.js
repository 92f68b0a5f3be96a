// A page of rules as a plot and a table, under one filter.

import { button, download, empty, field, fill, h, number, table } from "/static/adsum.js";
import { scatter } from "./plot.js";
import { everyPage, FORMATS, mentions } from "./rules.js";

const ROWS = 20;
const SIDES = {
  "either side": ["antecedent", "consequent"],
  "the left": ["antecedent"],
  "the right": ["consequent"],
};
const MEASURES = {
  lift: fixed(2),
  confidence: fixed(1, "percent"),
  support: fixed(2, "percent"),
  count: fixed(0),
  leverage: fixed(4),
  conviction: fixed(2),
};

/** Equal decimals make a column line up. */
function fixed(digits, style = "decimal") {
  const options = { style, minimumFractionDigits: digits, maximumFractionDigits: digits };
  return new Intl.NumberFormat(undefined, options).format;
}

function choice(options, onchange) {
  return h(
    "select",
    { onchange },
    options.map((text) => h("option", text)),
  );
}

function columns(search) {
  const chip = (item) =>
    h("button.chip", { type: "button", onclick: () => search(String(item)) }, String(item));
  const side = (title, name) => ({ title, cell: (rule) => h("div.chips", rule[name].map(chip)) });
  const measures = Object.entries(MEASURES).map(([name, shown], position) => ({
    title: name[0].toUpperCase() + name.slice(1),
    class: position < 2 ? "number" : "number wide-only",
    cell: (rule) => shown(rule[name] ?? Infinity),
  }));
  return [side("If", "antecedent"), side("Then", "consequent"), ...measures];
}

export function explorer(page, fileName, signal) {
  let shown = ROWS;
  const text = h("input", { type: "search", placeholder: "milk, bread", oninput: restart });
  const side = choice(Object.keys(SIDES), restart);
  const order = choice(Object.keys(MEASURES), restart);
  const summary = h("h2", { role: "status" });
  const plot = h("section.card");
  const rows = h("section.card.flush");
  const wanted = () => mentions(text.value, SIDES[side.value]);

  function search(item) {
    text.value = item;
    restart();
    text.focus();
  }

  function restart() {
    const value = (rule) => rule[order.value] ?? Number.MAX_VALUE;
    const rules = page.rules.filter(wanted()).sort((one, other) => value(other) - value(one));
    const all = `${number(page.found)} ${page.found === 1 ? "rule" : "rules"} in ${fileName}`;
    summary.textContent = rules.length < page.found ? `${number(rules.length)} of ${all}` : all;
    plot.hidden = !rules.length;
    fill(plot, scatter(rules, page.rules));
    shown = ROWS;
    list(rules);
  }

  function list(rules) {
    if (!rules.length) return fill(rows, empty("No rule matches", "Try another item or side."));
    function more() {
      shown += 5 * ROWS;
      list(rules);
      rows.querySelector("footer button")?.focus({ preventScroll: true });
    }
    const footer = rules.length > shown && h("footer", button("Show more", more));
    fill(rows, table(columns(search), rules.slice(0, shown)), footer);
  }

  async function save(suffix, { start, line }) {
    const [parts, matches] = [[start], wanted()];
    for await (const rules of everyPage(page, signal)) {
      parts.push(rules.filter(matches).map(line).join(""));
    }
    download(`${fileName.split(".")[0]}-rules.${suffix}`, new Blob(parts));
  }

  const downloads = Object.entries(FORMATS).map(([suffix, format]) =>
    button(`Download ${format.label}`, () => save(suffix, format)),
  );
  const partial = `The plot and the table cover the ${number(page.rules.length)} with the highest lift. A download has all that match.`;
  restart();
  return [
    h("div.row.spread", summary, h("div.row", downloads)),
    page.next ? h("p.muted", partial) : null,
    h("div.row.fields", field("Items", text), field("On", side), field("Sort by", order)),
    plot,
    rows,
  ];
}
