// The DF's entries.

import { h, redrawer } from "../ui/dom.js";
import { number, time } from "../ui/format.js";
import { look } from "../ui/http.js";
import { every } from "../ui/timing.js";
import { badge, empty, table } from "../ui/widgets.js";
import { agentLink, keepInAddress, searchBox } from "./common.js";

function services(entry) {
  return entry.services.filter((service) => typeof service === "object");
}

function gathered(slot) {
  return (entry) =>
    [...new Set([entry, ...services(entry)].flatMap((one) => one[slot]))].join(", ");
}

function service({ type, name, properties }) {
  const notes = properties.map((one) => (one.name ? `${one.name}=${one.value ?? ""}` : one));
  const detail = [name !== type && name, ...notes].filter(Boolean).join(" · ");
  return h("span", badge(type ?? "untyped", "accent"), " ", h("span.muted.fine", detail));
}

const COLUMNS = [
  { title: "Agent", cell: (entry) => agentLink(entry.name), class: "breaks" },
  {
    title: "Services",
    cell: (entry) => h("div.row", services(entry).map(service)),
    class: "breaks",
  },
  { title: "Ontologies", cell: gathered("ontologies"), class: "wide-only" },
  { title: "Protocols", cell: gathered("protocols"), class: "wide-only" },
  {
    title: "Lease ends",
    cell: (entry) => (entry["lease-time"] ? time(entry["lease-time"]) : "never"),
    class: "wide-only muted",
  },
];

function listing({ total, matching, entries }) {
  if (!total) {
    const text = [
      "Give an agent class ",
      h("code", 'services = ("greeting",)'),
      " and it is listed here while it runs.",
    ];
    return empty("No agent offers a service yet", text);
  }
  if (!matching) return empty("No entry matches", "Try fewer words, or a part of one.");
  const more = `Showing ${entries.length} of ${number(matching)}. Search to see the others.`;
  return [table(COLUMNS, entries), entries.length < matching && h("p.foot.muted.fine", more)];
}

export function directory({ root, params, signal }) {
  const search = searchBox(
    "Search by agent, service, ontology, protocol or property",
    params.get("q"),
    () => {
      keepInAddress("directory", { q: search.value });
      refresh();
    },
  );
  const list = h("section.card.flush");
  root.append(h("p.muted", "The DF’s yellow pages: who offers what."), h("div.row", search), list);
  const draw = redrawer(list, listing);
  const update = async (visible) => draw(await look("directory", { q: search.value }, visible));
  const refresh = every(2, update, { signal });
}
