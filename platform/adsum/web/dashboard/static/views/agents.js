// Every agent, by node.

import { h, keyed, redrawer } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { look } from "../ui/http.js";
import { every } from "../ui/timing.js";
import { badge, button, empty, stat } from "../ui/widgets.js";
import { commands, spawn } from "./commands.js";
import { agentLink, keepInAddress, searchBox, stateBadge } from "./common.js";

const ORDERS = {
  name: "By name",
  rate: "Busiest first",
  mailbox: "Fullest mailbox first",
  errors: "Most errors first",
  state: "Inactive first",
};
const COLUMNS = [
  ["Agent", "name"],
  ["Class", "kind wide-only"],
  ["State", ""],
  ["Mailbox", "number"],
  ["Turns/s", "number"],
  ["Errors", "number"],
];

function figure(value, tone, digits = 0) {
  if (value === null) return h("span.muted", "–");
  return h("span", { class: value ? tone : "muted" }, number(value, value < 10 ? digits : 0));
}

function agentRow(first, refresh) {
  const { buttons, update } = commands(first, refresh, "small quiet");
  const cells = COLUMNS.map(([, style]) => h("td", { class: style }));
  cells[0].append(agentLink(first.name));
  const draw = {
    kind: redrawer(cells[1], (kind) => h("span.muted", kind)),
    state: redrawer(cells[2], stateBadge),
    mailbox: redrawer(cells[3], (waiting) => figure(waiting, "warn")),
    rate: redrawer(cells[4], (rate) => figure(rate, "", 1)),
    errors: redrawer(cells[5], (errors) => figure(errors, "bad")),
  };
  return {
    element: h("tr", cells, h("td.wide-only.commands", buttons)),
    update(row) {
      for (const name in draw) draw[name](row[name]);
      update(row);
    },
  };
}

function nodeCard({ name }, refresh) {
  const [status, body, foot] = [h("div.row"), h("tbody"), h("p.foot.muted.fine")];
  const head = COLUMNS.map(([title, style]) => h("th", { scope: "col", class: style }, title));
  const last = h("th.wide-only.commands", h("span.unseen", "Commands"));
  const table = h("div.scroll", h("table.agents", h("thead", h("tr", head, last)), body));
  const drawRows = keyed(
    body,
    (row) => row.name,
    (row) => agentRow(row, refresh),
  );
  const drawStatus = redrawer(status, ([role, online, agents]) => [
    h("span.muted.fine", `${role} node · ${count(agents, "agent")}`),
    online ? badge("online", "good") : badge("offline", "bad"),
  ]);
  return {
    element: h(
      "section.card.flush",
      { "aria-label": `Node ${name}` },
      h("header.row.spread", h("h2", name), status),
      table,
      foot,
    ),
    update({ role, online, agents, rows, matching }) {
      drawStatus([role, online, agents]);
      drawRows(rows);
      table.hidden = !rows.length;
      foot.hidden = rows.length > 0 && rows.length === matching;
      foot.textContent = rows.length
        ? `Showing ${rows.length} of ${number(matching)}. Filter or sort to see the others.`
        : `No agent here${agents ? " matches the filter" : " yet"}.`;
    },
  };
}

export function agents({ root, tools, params, signal }) {
  const search = searchBox("Filter by name, class or state", params.get("q"), changed);
  const options = Object.entries(ORDERS).map(([value, text]) => h("option", { value }, text));
  const order = h(
    "select",
    { "aria-label": "Order", value: params.get("sort") ?? "name", onchange: changed },
    options,
  );
  const settings = () => ({ q: search.value, sort: order.value === "name" ? "" : order.value });
  const [totals, nodes] = [h("div.stats"), h("div.stack")];
  const text = [
    "Write one in a file and run ",
    h("code", "adsum up FILE.py"),
    ", or spawn an installed class.",
  ];
  const hint = h(
    "div.card",
    { hidden: true },
    empty("Only the platform’s own agents are running", text),
  );
  root.append(totals, h("div.row", search, order), nodes, hint);
  tools.append(button("Spawn", () => spawn(refresh), { class: "primary" }));

  const drawNodes = keyed(
    nodes,
    (node) => node.name,
    (node) => nodeCard(node, refresh),
  );
  const drawTotals = redrawer(totals, (all) => all.map(([label, value]) => stat(label, value)));
  async function update(visible) {
    const seen = await look("agents", settings(), visible);
    drawTotals([
      ["Agents", number(seen.agents)],
      ["Turns a second", number(seen.rate)],
      ["Waiting mail", number(seen.mailbox)],
      ["Errors", number(seen.errors)],
    ]);
    drawNodes(seen.nodes);
    hint.hidden = seen.agents > 2;
  }
  const refresh = every(1, update, { signal });
  function changed() {
    keepInAddress("agents", settings());
    refresh();
  }
}
