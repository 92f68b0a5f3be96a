// What both pages say about a venue.

import { badge, h, notice, percent } from "/static/adsum.js";

const METRES_PER_DEGREE = 111_195;

export const nameOf = (venue) => venue.name || venue.id;

export function clock(seconds) {
  const options = { weekday: "short", hour: "2-digit", minute: "2-digit" };
  return new Date(seconds * 1000).toLocaleString(undefined, options);
}

/** Metres east and north from one position to another. */
export function offset(from, to) {
  const degrees = ((((to.lon - from.lon) % 360) + 540) % 360) - 180;
  const east = degrees * Math.cos(((from.lat + to.lat) * Math.PI) / 360);
  return [east * METRES_PER_DEGREE, (to.lat - from.lat) * METRES_PER_DEGREE];
}

export const metres = (from, to) => Math.hypot(...offset(from, to));

export function tone(outlook) {
  if (!outlook["enough-data"]) return "unknown";
  return outlook.score >= 0.65 ? "good" : outlook.score >= 0.45 ? "warn" : "bad";
}

export function verdict(outlook) {
  if (!outlook["enough-data"]) return "Not enough data";
  return `${percent(outlook.score, 0)} ± ${Math.round(outlook.uncertainty * 100)} happy`;
}

export function verdictBadge(outlook) {
  return outlook["enough-data"]
    ? badge(verdict(outlook), tone(outlook))
    : h("span.muted", verdict(outlook));
}

export function flags(outlook) {
  return (outlook.flags ?? []).map((flag) => badge(flag.replaceAll("-", " "), "accent"));
}

export function simulated(bulletin) {
  return bulletin.simulated && notice("This town and its figures are simulated.", "warn");
}
