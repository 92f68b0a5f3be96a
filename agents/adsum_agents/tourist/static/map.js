// A map drawn from the venues alone, so it needs no tile server.

import { h, number, svg } from "/static/adsum.js";
import { nameOf, offset, tone, verdict } from "./outlooks.js";

const WIDTH = 720;
const HEIGHT = 640;
const MARGIN = 56;
const SMALLEST_SPAN = 200;
const LETTER = 6.6;
const LEGEND = { good: "65% or more", warn: "45 to 65%", bad: "under 45%", unknown: "no data" };

export function map(outlooks) {
  const offsets = outlooks.map(({ venue }) => offset(outlooks[0].venue, venue));
  const [east, north] = [0, 1].map((axis) => {
    const values = offsets.map((pair) => pair[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, span: Math.max(high - low, SMALLEST_SPAN) };
  });
  const scale = Math.min((WIDTH - 2 * MARGIN) / east.span, (HEIGHT - 2 * MARGIN) / north.span);
  const fullest = Math.max(20, ...outlooks.map((outlook) => outlook.guests ?? 0));
  const spots = outlooks.map((outlook, n) => ({
    outlook,
    x: WIDTH / 2 + (offsets[n][0] - east.middle) * scale,
    y: HEIGHT / 2 - (offsets[n][1] - north.middle) * scale,
    r: 6 + 9 * Math.sqrt((outlook.guests ?? 0) / fullest),
  }));
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Venues" };
  const keys = Object.entries(LEGEND).map(([name, text]) => h(`span.city-key.is-${name}`, text));
  return h(
    "div.stack.tight",
    svg("svg.city-map", attributes, grid(scale), spots.toReversed().map(dot), labels(spots)),
    h("div.row.fine.muted", "Happy guests:", keys, "A larger dot is a fuller venue."),
  );
}

function dot({ outlook, x, y, r }) {
  const flagged = outlook.flags?.length ? ".flagged" : "";
  const title = svg("title", `${nameOf(outlook.venue)}: ${verdict(outlook)}`);
  return svg(`circle.is-${tone(outlook)}${flagged}`, { cx: x, cy: y, r }, title);
}

/** Each name goes below or above its dot, the best venues' first, wherever there is room. */
function labels(spots) {
  const taken = spots.map(({ x, y, r }) => ({ x, y, across: r, down: r }));
  const free = (a) =>
    taken.every(
      (b) => Math.abs(a.x - b.x) >= a.across + b.across || Math.abs(a.y - b.y) >= a.down + b.down,
    );
  return spots.map(({ outlook, x, y, r }) => {
    const name = nameOf(outlook.venue).slice(0, 24);
    const across = (name.length * LETTER) / 2;
    const middle = Math.min(Math.max(x, across), WIDTH - across);
    const box = [r + 9, -r - 9].map((dy) => ({ x: middle, y: y + dy, across, down: 7 })).find(free);
    if (!box) return null;
    taken.push(box);
    return svg("text", { x: box.x, y: box.y + 4, "text-anchor": "middle" }, name);
  });
}

/** Squares of a round number of metres, which serve as the scale. */
function grid(scale) {
  const power = 10 ** Math.floor(Math.log10(130 / scale));
  const size = power * [5, 2, 1].find((factor) => factor * power * scale <= 130);
  let d = "";
  for (let at = 16; at < WIDTH; at += size * scale) d += `M${at} 0V${HEIGHT}M0 ${at}H${WIDTH}`;
  const caption = `North is up. A square is ${number(size)} m.`;
  return [svg("path", { d }), svg("text.scale", { x: 22, y: HEIGHT - 12 }, caption)];
}
