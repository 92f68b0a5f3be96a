// Who said what to whom.

import { fill, h } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { count, json, number } from "../ui/format.js";
import { badge, button, empty } from "../ui/widgets.js";
import { actBadge, agentLink, facts, gist, keepInAddress, linkButton } from "./common.js";
import { Diagram } from "./diagram.js";
import { findMessage, jsonLines, mermaid, Traffic } from "./traffic.js";

const FILTERS = {
  agent: "Agents, such as seller-*",
  conversation: "Conversation",
  protocol: "Protocol",
};
const PROTOCOLS = [
  "request",
  "query",
  "subscribe",
  "contract-net",
  "iterated-contract-net",
  "propose",
];
const TYPING_MS = 250;

function details(line, cause, { select, filter }) {
  const only = (name) =>
    line[name] &&
    button(line[name], () => filter({ [name]: line[name] }), {
      class: "link",
      title: `Show only this ${name}`,
    });
  const close = button("Close", () => select(null), { class: "small quiet" });
  return [
    h("header.row.spread", actBadge(line.act), close),
    h("h2", agentLink(line.sender), " → ", agentLink(line.receiver)),
    facts([
      ["Conversation", only("conversation")],
      ["Protocol", only("protocol")],
      ["Seen on", line.node],
    ]),
    h("section.stack.tight", h("h3", "Caused by"), cause),
    h("section.stack.tight", h("h3", "ACL"), h("pre", line.acl)),
    line.content &&
      typeof line.content === "object" &&
      h("section.stack.tight", h("h3", "Content"), h("pre", json(line.content))),
  ];
}

async function drawCause(place, line, { items, select, signal }) {
  if (!line.cause) return fill(place, "No message: it came from outside, a timer or a start.");
  const cause =
    items.find((item) => item.line.id === line.cause)?.line ??
    (await findMessage(line.cause, signal));
  if (!cause) return fill(place, "A message that is no longer kept.");
  const label = [
    h("b", `${cause.sender} → ${cause.receiver}`),
    h("span", `${cause.act} ${gist(cause.content)}`),
  ];
  fill(
    place,
    button(label, () => select(cause), { class: "origin" }),
  );
}

export function sniffer({ root, tools, params, signal }) {
  let [traffic, listening, typing] = [];
  let due = false;
  let [paused, unseen] = [false, 0];
  const inputs = Object.entries(FILTERS).map(([name, placeholder]) => {
    const list = name === "protocol" ? "protocols" : null;
    const oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(listen, TYPING_MS);
    };
    return h("input.grow", {
      type: "search",
      name,
      placeholder,
      "aria-label": name,
      list,
      value: params.get(name),
      oninput,
    });
  });
  const known = h(
    "datalist",
    { id: "protocols" },
    PROTOCOLS.map((name) => h("option", `fipa-${name}`)),
  );
  const diagram = new Diagram({ onSelect: select, onLeaveEnd: () => hold(true) });
  const [status, nothing] = [h("div.row"), h("div")];
  const aside = h("aside.card.stack", { hidden: true, "aria-label": "The message" });
  const toggle = button("Pause", () => hold(!paused), { class: "small" });

  function draw() {
    due = false;
    [diagram.element.hidden, nothing.hidden] = [!traffic.items.length, traffic.items.length > 0];
    if (!paused) diagram.show(traffic.items);
    const shown = count(diagram.items.filter((item) => !item.line.gap).length, "message");
    const missed = traffic.items.reduce((sum, { line }) => sum + (line.gap ?? 0), 0);
    fill(
      status,
      paused ? badge("paused") : badge("live", "good"),
      h("span.muted.fine", paused && unseen ? `${shown}, and ${number(unseen)} newer` : shown),
      missed > 0 && [
        badge("sampling", "warn"),
        h(
          "span.warn.fine",
          `${number(missed)} came too fast to be shown. A filter leaves out fewer.`,
        ),
      ],
    );
  }
  function redraw() {
    if (!due) requestAnimationFrame(draw);
    due = true;
  }
  function hold(wanted) {
    if (wanted !== paused) unseen = 0;
    paused = wanted;
    toggle.textContent = paused ? "Resume" : "Pause";
    redraw();
  }
  function onNews(lines) {
    for (const { gap } of lines) unseen += gap ?? 1;
    redraw();
  }
  function listen() {
    if (signal.aborted) return;
    const values = Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()]));
    keepInAddress("sniffer", values);
    listening?.abort();
    [traffic, listening] = [new Traffic(), new AbortController()];
    const filters = { ...values, agent: values.agent.split(/[\s,]+/) };
    traffic.follow(filters, AbortSignal.any([signal, listening.signal]), onNews);
    const filtered = Object.values(values).some(Boolean);
    fill(
      nothing,
      filtered
        ? empty(
            "No recent message matches",
            "New ones appear as they are sent.",
            button("Clear the filters", () => filter({})),
          )
        : empty(
            "Nobody has said anything yet",
            "Messages appear here as they are sent.",
            linkButton("Send one", "compose", {}, "primary"),
          ),
    );
    hold(false);
  }
  function filter(values) {
    for (const input of inputs) input.value = values[input.name] ?? "";
    listen();
  }
  function select(line) {
    const inside = aside.contains(document.activeElement);
    aside.hidden = !line;
    diagram.select(line);
    if (inside) diagram.element.focus();
    if (!line) return;
    const cause = h("div.muted.fine", "Looking for it…");
    fill(aside, details(line, cause, { select, filter }));
    drawCause(cause, line, { items: diagram.items, select, signal });
  }

  tools.append(
    button("Export Mermaid", () => download("conversation.mmd", mermaid(diagram.items))),
    button("Export JSON Lines", () => download("conversation.jsonl", jsonLines(diagram.items))),
  );
  const board = h(
    "section.card.flush.board",
    h("header.row.spread", status, toggle),
    diagram.element,
    nothing,
  );
  const onkeydown = (event) => event.key === "Escape" && select(null);
  root.append(h("div.row.filters", inputs, known), h("div.sniffer", { onkeydown }, board, aside));
  listen();
}
