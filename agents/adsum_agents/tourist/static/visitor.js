// The visitor's page. The position stays in the browser, which says only "still here" or "gone".

import {
  ask,
  button,
  card,
  dialog,
  field,
  fill,
  form,
  h,
  notice,
  number,
  percent,
  subscribe,
  toast,
} from "/static/adsum.js";
import { clock, flags, metres, nameOf, simulated, verdictBadge } from "./outlooks.js";

const WORST_ACCURACY = 100;
const PRESENCE_SECONDS = 60;
const REACH_METRES = 1000;
const MOST_PLACES = 10;
const NOWHERE = { lat: 0, lon: 0, within: 0 }; // only to hear when there are new figures

export default async function draw(view) {
  const { agent, terms } = await ask("datamine", "show-membership", {}, { signal: view.signal });
  const parts = agent ? takePart(view, agent) : consent(view, terms);
  fill(view.root, h("div.stack.city-phone", parts));
}

function consent(view, { discount, policy }) {
  async function join() {
    await ask("datamine", "join");
    await draw(view);
  }
  const promises = [
    `You get ${percent(discount, 0)} off when you give the till your name, ${view.me.name}.`,
    "After a purchase, an agent notes how long you stay. Your position never leaves this phone.",
    `Of your visits each day, at most ${policy["reports-per-day"]} will count as happy or not, without your name.`,
    `Venues and other visitors see only totals, with noise added (ε = ${number(policy.epsilon, 2)} a day). The organiser can see more, such as where you buy.`,
    "You can withdraw at any time, which erases your agents and what they hold.",
  ];
  return card(
    "Find where people are happy now",
    h(
      "ul",
      promises.map((text) => h("li", text)),
    ),
    button("I agree", join, { class: "primary" }),
  );
}

function takePart(view, agent) {
  const left = new AbortController();
  const signal = AbortSignal.any([view.signal, left.signal]);
  const tell = (action, fields = {}) => ask(agent, action, fields, { signal });
  const onError = (error) => signal.aborted || toast(error.message, "bad");
  const [visit, places, taste] = [h("div"), h("div.stack.tight"), h("div")];
  let situation;
  let bulletin;
  let here;
  let lost = false;
  let told = {};

  function showPlaces() {
    if (bulletin) fill(places, nearby(bulletin, here, lost));
  }

  async function refresh() {
    bulletin = await tell("nearby");
    showPlaces();
  }

  function tellPresence() {
    const venue = situation?.monitor && situation.visiting;
    if (!venue || !here || lost || here.accuracy > WORST_ACCURACY) return;
    const inside = metres(here, venue) <= venue.radius + 2 * here.accuracy;
    const due = Date.now() - told.at >= PRESENCE_SECONDS * 1000;
    if (!due && inside === told.inside && situation.monitor === told.monitor) return;
    told = { inside, monitor: situation.monitor, at: Date.now() };
    tell("presence", { inside }).catch(onError);
  }

  function onSituation(news) {
    if (!situation) fill(taste, rules(news.rules ?? [], tell, refresh));
    situation = news;
    fill(visit, thisVisit(news, tell));
    tellPresence();
  }

  function onPosition({ coords }) {
    here = { lat: coords.latitude, lon: coords.longitude, accuracy: coords.accuracy };
    lost = false;
    showPlaces();
    tellPresence();
  }

  function onLost() {
    lost = true;
    showPlaces();
  }

  async function withdraw() {
    left.abort();
    try {
      await ask("datamine", "withdraw");
      toast("You have withdrawn", "good");
    } finally {
      await draw(view);
    }
  }

  subscribe(agent, "show-situation", {}, onSituation, { signal, onError });
  subscribe("datamine", "nearby", NOWHERE, () => refresh().catch(onError), { signal, onError });
  const watch = navigator.geolocation.watchPosition(onPosition, onLost, {
    enableHighAccuracy: true,
  });
  const timer = setInterval(() => document.hidden || tellPresence(), 5000);
  signal.addEventListener("abort", () => {
    navigator.geolocation.clearWatch(watch);
    clearInterval(timer);
  });

  const warning = h("p", "Your agents and all that they hold are erased, and the discount ends.");
  const confirm = () => dialog("Withdraw?", "Erase and withdraw", withdraw, warning);
  return [visit, card("Near you", places), taste, button("Withdraw", confirm, { class: "danger" })];
}

function thisVisit({ visiting, rating }, tell) {
  if (!visiting) return h("p.muted", "A visit begins when you buy something.");
  const tap = (label, happy) =>
    button(label, () => tell("rate", { happy }), {
      class: rating === happy ? "primary" : "",
      "aria-pressed": String(rating === happy),
    });
  return card(
    `You are at ${nameOf(visiting)}`,
    h("div.row.city-taps", tap("I like it", true), tap("Not for me", false)),
    h("p.fine.muted", "Tapping is optional. Without it, keep this page open while you stay."),
  );
}

function nearby(bulletin, here, lost) {
  const town = bulletin.outlooks.map((outlook) => ({
    ...outlook,
    metres: here && metres(here, outlook.venue),
  }));
  const near = town.filter((outlook) => here && outlook.metres <= REACH_METRES);
  const found = near.length ? near : town;
  const far = `No venue is within ${number(REACH_METRES)} m, so these are from the whole town.`;
  const known = found.filter((outlook) => outlook["enough-data"]);
  const others = found.filter((outlook) => !outlook["enough-data"]);
  if (here) others.sort((a, b) => a.metres - b.metres);
  const shown = [...known, ...others].slice(0, MOST_PLACES);
  return [
    simulated(bulletin),
    !here && lost && notice("Without your position, these are from the whole town."),
    here && near.length === 0 && town.length > 0 && notice(far),
    shown.length ? h("ul.city-places", shown.map(place)) : h("p.muted", "There are no venues yet."),
  ];
}

function place(outlook) {
  const facts = [
    outlook.venue.category,
    outlook.metres !== undefined && `${number(Math.round(outlook.metres / 10) * 10)} m`,
    outlook.crowding,
    outlook["enough-data"] && `as of ${clock(outlook["evidence-until"])}`,
  ];
  return h(
    "li",
    h("div.row.spread", h("strong", nameOf(outlook.venue)), verdictBadge(outlook)),
    h("div.row.fine.muted", facts.filter(Boolean).join(" · "), flags(outlook)),
  );
}

function rules(present, tell, refresh) {
  async function save({ text }) {
    await tell("prefer", { rules: text.split("\n").filter((line) => line.trim()) });
    await refresh();
  }
  const hint = "One to a line, such as “quiet over busy” or “cafe over restaurant”.";
  const text = h("textarea", { name: "text", rows: 2 }, present.join("\n"));
  return card("Your taste", form(save, field("Rules", text, hint), h("button", "Save")));
}
