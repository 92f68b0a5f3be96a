// The vocabularies that this node knows.

import { h } from "../ui/dom.js";
import { look } from "../ui/http.js";
import { badge } from "../ui/widgets.js";
import { address } from "./common.js";
import { entry, schemaView } from "./schema.js";

const ROLES = ["action", "predicate", "concept"];

function titleOf(name) {
  return name === "-" ? "Outside any ontology" : name;
}

function member({ name, role, doc, schema, result, private: hidden }) {
  const title = [
    h("strong.mono", name),
    badge(role, role === "action" ? "accent" : ""),
    result && h("span.muted.fine", `→ ${result}`),
  ];
  return entry(title, doc, () => schemaView(schema, { hidden }));
}

export async function ontologies({ root, params, signal }) {
  const seen = await look("ontologies", { name: params.get("name") }, signal);
  const link = ({ name, size }) =>
    h(
      "a",
      { href: address("ontologies", { name }), "aria-current": name === seen.name ? "true" : null },
      titleOf(name),
      h("span.muted.fine", size),
    );
  const members = seen.members.toSorted((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
  root.append(
    h("p.muted", "What agents can say. Open an entry for its fields."),
    h(
      "div.split",
      h("nav.card.picker", { "aria-label": "Ontologies" }, seen.ontologies.map(link)),
      h("section.card.flush", h("header", h("h2", titleOf(seen.name))), members.map(member)),
    ),
  );
}
