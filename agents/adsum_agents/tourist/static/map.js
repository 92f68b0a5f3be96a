// A map drawn from the venues alone, so it needs no tile server.

import { button, fill, h, number, svg } from "/static/adsum.js";
import { gestures } from "./gestures.js";
import { nameOf, offset, tone, verdict } from "./outlooks.js";

const WIDTH = 720;
const HEIGHT = 640;
const MARGIN = 56;
const SMALLEST_SPAN = 200;
const CLOSEST = 10; // pixels for a metre
const LARGEST_SQUARE = 130;
const LETTER = 6.6;
const LEGEND = { good: "65% or more", warn: "45 to 65%", bad: "under 45%", unknown: "no data" };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** `{ element, update(outlooks) }`. The view outlasts an update, unless the venues have moved. */
export function map() {
  const canvas = svg("svg.city-map", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Venues. The arrow keys move the map, and plus and minus zoom.",
    tabindex: 0,
  });
  let places = [];
  let spots = [];
  let whole;
  let view;
  let drawDue = false;

  function draw() {
    drawDue = false;
    spots = places
      .map((place) => ({
        ...place,
        x: WIDTH / 2 + (place.east - view.east) * view.scale,
        y: HEIGHT / 2 - (place.north - view.north) * view.scale,
      }))
      .filter(({ x, y, r }) => x > -r && x < WIDTH + r && y > -r && y < HEIGHT + r);
    fill(canvas, grid(view), spots.toReversed().map(dot), labels(spots), caption(view));
  }

  function look(next) {
    view = next;
    if (!drawDue) requestAnimationFrame(draw);
    drawDue = true;
  }

  /** Zoom about a point, by default where most venues are, and then move by some pixels. */
  function steer(move) {
    const { factor = 1, x, y, dx = 0, dy = 0 } = { ...amid(spots), ...move };
    const scale = clamp(view.scale * factor, whole.scale, Math.max(whole.scale, CLOSEST));
    const shrunk = 1 / view.scale - 1 / scale;
    const east = view.east + (x - WIDTH / 2) * shrunk - dx / scale;
    const north = view.north - (y - HEIGHT / 2) * shrunk + dy / scale;
    const [across, down] = [WIDTH, HEIGHT].map((size) => (size / 2 - MARGIN) / whole.scale);
    look({
      scale,
      east: clamp(east, whole.east - across, whole.east + across),
      north: clamp(north, whole.north - down, whole.north + down),
    });
  }

  function update(outlooks) {
    const origin = outlooks.map(({ venue }) => venue).reduce((a, b) => (a.id < b.id ? a : b));
    const fullest = Math.max(20, ...outlooks.map((outlook) => outlook.guests ?? 0));
    places = outlooks.map((outlook) => {
      const [east, north] = offset(origin, outlook.venue);
      return { outlook, east, north, r: 6 + 9 * Math.sqrt((outlook.guests ?? 0) / fullest) };
    });
    const before = JSON.stringify(whole);
    whole = fitted(places);
    look(JSON.stringify(whole) === before ? view : whole);
  }

  gestures(canvas, steer);
  const zoom = (text, label, factor) =>
    button(text, () => steer({ factor }), { "aria-label": label });
  const controls = h(
    "div.row.city-zoom",
    zoom("+", "Zoom in", 2),
    zoom("−", "Zoom out", 0.5),
    button("Whole town", () => look(whole)),
  );
  const keys = Object.entries(LEGEND).map(([name, text]) => h(`span.city-key.is-${name}`, text));
  const legend = h("div.row.fine.muted", "Happy guests:", keys, "A larger dot has more reports.");
  return { element: h("div.stack.tight", controls, canvas, legend), update };
}

function amid(spots) {
  const median = (axis) => spots.map((spot) => spot[axis]).sort((a, b) => a - b)[spots.length >> 1];
  return { x: median("x") ?? WIDTH / 2, y: median("y") ?? HEIGHT / 2 };
}

/** The view that shows every place: its middle in metres, and its pixels for a metre. */
function fitted(places) {
  const [east, north] = ["east", "north"].map((axis) => {
    const values = places.map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, span: Math.max(high - low, SMALLEST_SPAN) };
  });
  const scale = Math.min((WIDTH - 2 * MARGIN) / east.span, (HEIGHT - 2 * MARGIN) / north.span);
  return { east: east.middle, north: north.middle, scale };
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
    const middle = clamp(x, across, WIDTH - across);
    const box = [r + 9, -r - 9].map((dy) => ({ x: middle, y: y + dy, across, down: 7 })).find(free);
    if (!box) return null;
    taken.push(box);
    return svg("text", { x: box.x, y: box.y + 4, "text-anchor": "middle" }, name);
  });
}

/** A round number of metres, which serves as the scale. */
function square(scale) {
  const power = 10 ** Math.floor(Math.log10(LARGEST_SQUARE / scale));
  return power * [5, 2, 1].find((factor) => factor * power * scale <= LARGEST_SQUARE);
}

function grid({ east, north, scale }) {
  const step = square(scale) * scale;
  let d = "";
  for (let x = (WIDTH / 2 - east * scale) % step; x < WIDTH; x += step) d += `M${x} 0V${HEIGHT}`;
  for (let y = (HEIGHT / 2 + north * scale) % step; y < HEIGHT; y += step) d += `M0 ${y}H${WIDTH}`;
  return svg("path", { d });
}

function caption({ scale }) {
  const text = `North is up. A square is ${number(square(scale))} m.`;
  return svg("text.scale", { x: 12, y: HEIGHT - 12 }, text);
}
