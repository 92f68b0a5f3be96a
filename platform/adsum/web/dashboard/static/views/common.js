// What several of the operator's views show alike.

import { h } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { query } from "../ui/http.js";
import { badge } from "../ui/widgets.js";

const STATES = { active: "good", failed: "bad", suspended: "warn", away: "warn", dormant: "warn" };
const ACTS = {
  bad: ["failure", "not-understood", "no-reply"],
  warn: ["refuse", "reject-proposal", "cancel", "disconfirm"],
  good: ["inform", "agree", "confirm", "accept-proposal"],
};

export function address(view, parameters = {}) {
  return `#/${view}${query(parameters)}`;
}

/** Put a view's settings in the address, so that a reload or a link brings them back. */
export function keepInAddress(view, parameters) {
  history.replaceState(null, "", address(view, parameters));
}

export function linkButton(label, view, parameters, style = "") {
  return h("a.button", { href: address(view, parameters), class: style }, label);
}

export function agentLink(name) {
  return name.includes("@") ? name : h("a", { href: address("agent", { name }) }, name);
}

export function stateBadge(state) {
  return badge(state, STATES[state] ?? "accent");
}

export function toneOf(act) {
  return Object.keys(ACTS).find((tone) => ACTS[tone].includes(act)) ?? "accent";
}

export function actBadge(act) {
  return badge(act, toneOf(act));
}

export function searchBox(label, value, oninput) {
  return h("input.grow", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value,
    oninput,
  });
}

/** A content on one line: its type, and then its fields. */
export function gist(content, most = 120) {
  if (content === null || content === undefined) return "";
  if (typeof content === "string") return shortened(content, most);
  const { "@type": type, ...fields } = content.constructor === Object ? content : {};
  if (!type) return shortened(JSON.stringify(content), most);
  if (type === "reason") return shortened(fields.text || fields.code || "", most);
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  const pairs = given.map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return shortened([type, ...pairs].join(" "), most);
}

/** Pairs of a term and its value. Those without a value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([term, value]) => [h("dt", term), h("dd", value)]),
  );
}
