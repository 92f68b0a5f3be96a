// The matches that the agent has found, and its notices.

import { badge, button, card, h, percent, time } from "/static/adsum.js";

const STARS = [1, 2, 3, 4, 5];
const NOTICES_SHOWN = 8;

export const ROLES = {
  "study-partner": "Study partner",
  tutor: "Tutor",
  supervisor: "Supervisor",
  internship: "Internship",
};

function choices(agent, match) {
  const decide = (accept) => () => agent.tell("decide", { match: match.id, accept });
  if (match.status === "suggested") {
    return [button("Accept", decide(true), { class: "primary" }), button("Decline", decide(false))];
  }
  if (match.status === "accepted") {
    return [badge("Waiting for their answer", "warn"), button("Take back", decide(false))];
  }
  if (match.stars) return badge(`You rated this ${match.stars} of 5`);
  const rate = (stars) =>
    button(`${stars} ★`, () => agent.tell("rate", { match: match.id, stars }), {
      class: "small",
      "aria-label": `Rate ${stars} of 5`,
    });
  return [h("span.muted", "Once you have met:"), STARS.map(rate)];
}

function entry(agent, match) {
  const role = ROLES[match.role];
  return h(
    "article.match.stack.tight",
    { "aria-label": match.partner.name },
    h(
      "div.row.spread",
      h("h3", match.partner.name),
      badge(match.sought ? role : `Is looking for: ${role.toLowerCase()}`, "accent"),
    ),
    h("p", `You share: ${match.because.join(", ")}`),
    h(
      "div.row",
      match.partner.features.map((feature) => badge(feature)),
      h("span.fine.muted", `Reputation ${percent(match.reputation, 0)}`),
    ),
    match.status === "introduced" && h("p.notice.good", `Contact: ${match.contact}`),
    h("div.row", choices(agent, match)),
  );
}

export function matches(agent) {
  const pick = ({ matches: all, profile }) => ({
    open: all.filter((match) => match.status !== "closed"),
    listed: Boolean(profile.interests) && profile.seeks.length + profile.offers.length > 0,
  });
  function draw({ open, listed }) {
    if (open.length) return open.map((match) => entry(agent, match));
    const advice = listed
      ? "Nobody fits yet. Your agent keeps looking."
      : "Save your interests, and what you look for or offer, and your agent will start.";
    return h("p.muted", advice);
  }
  return card("Matches", agent.live(pick, draw));
}

export function notices(agent) {
  const pick = (overview) => overview.notices.slice(-NOTICES_SHOWN).reverse();
  const line = (notice) => h("p", h("span.fine.muted", time(notice.at)), " ", notice.text);
  const draw = (latest) => (latest.length ? latest.map(line) : h("p.muted", "Nothing yet."));
  return card("From your agent", agent.live(pick, draw));
}
