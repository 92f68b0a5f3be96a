// One agent: what it understands, and how it is doing.

import { fill, h, redrawer } from "../ui/dom.js";
import { json, number, shortened } from "../ui/format.js";
import { look } from "../ui/http.js";
import { every } from "../ui/timing.js";
import { card, empty, notice, stat, table } from "../ui/widgets.js";
import { commands } from "./commands.js";
import { actBadge, agentLink, facts, gist, linkButton, stateBadge } from "./common.js";
import { entry, prose, schemaView, typeName } from "./schema.js";

const MAIL = [
  { title: "From", cell: (mail) => agentLink(mail.sender) },
  { title: "Act", cell: (mail) => actBadge(mail.act) },
  { title: "Content", cell: (mail) => gist(mail.content), class: "mono breaks" },
];

function handlerEntry(name, handler) {
  const { act, content, doc, "content-schema": schema, "result-schema": result } = handler;
  const title = [
    h("strong.mono", content),
    actBadge(act),
    result && h("span.muted.fine", `→ ${shortened(typeName(result), 40)}`),
  ];
  return entry(title, doc, () => [
    schema && schemaView(schema, { result }),
    h("div.row", linkButton("Try it", "compose", { agent: name, action: content }, "small")),
  ]);
}

function actions(name, { handlers }) {
  return h(
    "section.card.flush",
    h("header", h("h2", "Actions")),
    handlers.map((handler) => handlerEntry(name, handler)),
    !handlers.length && h("p.foot.muted", "It has no handlers."),
  );
}

function figures({ state, mailbox, turns, errors }) {
  return [
    stat("Life cycle", stateBadge(state)),
    stat("Mailbox", number(mailbox)),
    stat("Turns", number(turns)),
    stat("Errors", number(errors)),
  ];
}

function panels(manual) {
  const about = (info) => [
    manual.doc && h("p", prose(manual.doc.split("\n\n")[0])),
    facts([
      ["Class", info.kind],
      ["Node", info.node],
      ["Durable", info.durable ? "yes" : "no"],
      ["Services", manual.services.join(", ")],
      ["Step", info.step && h("code", info.step)],
    ]),
  ];
  const drawings = [
    ["About", about, ({ agent: { kind, node, durable, step } }) => ({ kind, node, durable, step })],
    [
      "Last error",
      (error) => (error ? notice(error, "bad") : h("p.muted", "None.")),
      (seen) => seen.agent["last-error"],
    ],
    [
      "State",
      (state) =>
        state ? h("pre.tall", { tabindex: 0 }, json(state)) : h("p.muted", "It keeps none."),
      (seen) => seen.state,
    ],
    [
      "Waiting mail",
      (mail) => (mail.length ? h("div.slots", table(MAIL, mail)) : h("p.muted", "None.")),
      (seen) => seen.waiting,
    ],
  ];
  return drawings.map(([title, draw, pick]) => {
    const body = h("div.stack.tight");
    const redraw = redrawer(body, draw);
    return { element: card(title, body), update: (seen) => redraw(pick(seen)) };
  });
}

export function agent({ root, tools, heading, params, signal }) {
  const name = params.get("name") ?? "";
  const absent = (text) =>
    h("div.card", empty("There is nothing to show", text, linkButton("All agents", "agents")));
  heading.textContent = name;
  tools.append(
    linkButton("Sniff", "sniffer", { agent: name }),
    linkButton("Compose", "compose", { agent: name }),
  );
  const [totals, trouble] = [h("div.stats"), h("div", { hidden: true })];
  const body = h("div.stack");
  const drawTotals = redrawer(totals, figures);
  root.append(trouble, body);
  let parts;
  let controls;

  function onDone(action) {
    if (action === "kill") location.hash = "#/agents";
    else refresh();
  }
  async function update(visible) {
    const seen = await look("agent", { name }, visible);
    if (!parts) {
      const manual = await look("manual", { name }, visible);
      parts = panels(manual);
      controls = commands(seen.agent, onDone);
      tools.append(...controls.buttons);
      fill(
        body,
        totals,
        h(
          "div.columns",
          h(
            "div.stack",
            parts.map((one) => one.element),
          ),
          actions(name, manual),
        ),
      );
    }
    [trouble.hidden, body.hidden] = [true, false];
    drawTotals(seen.agent);
    controls.update(seen.agent);
    for (const one of parts) one.update(seen);
  }
  const drawTrouble = redrawer(trouble, absent);
  function onError(error) {
    drawTrouble(error.message);
    [trouble.hidden, body.hidden] = [false, true];
  }
  const refresh = every(1, update, { signal, onError });
}
