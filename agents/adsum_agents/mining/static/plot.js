// Rules by support and confidence, shaded by lift.

import { fill, h, number, percent, svg } from "/static/adsum.js";
import { sentence } from "./rules.js";

const MOST_POINTS = 2000;
const HEIGHT = 280;
const MARGIN = { left: 56, right: 20, top: 12, bottom: 44 };
const HINT = "Point at a dot to read its rule.";

function range(rules, name) {
  const extreme = (pick) => rules.map((rule) => rule[name]).reduce((a, b) => pick(a, b));
  return [extreme(Math.min), extreme(Math.max)];
}

/** Round values that span a range of shares, and where each share lies between two positions. */
function axis([low, high], from, to, count) {
  const rough = (high - low || high || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const last = Math.ceil(high / step - 1e-9);
  const first = Math.min(Math.floor(low / step + 1e-9), last - 1);
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    at: (value) => from + ((value / step - first) / (last - first)) * (to - from),
  };
}

function drawing(rules, all, width, onPoint) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = axis(range(all, "support"), left, right, width > 600 ? 8 : 3);
  const y = axis(range(all, "confidence"), bottom, top, 5);
  const [weakest, strongest] = range(all, "lift");
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const dot = (rule) =>
    svg("circle", {
      cx: x.at(rule.support),
      cy: y.at(rule.confidence),
      r: 4.5,
      style: { "--strength": `${(100 * (rule.lift - weakest)) / (strongest - weakest || 1)}%` },
      onpointerenter: () => onPoint(rule),
    });
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": "The rules by support and confidence" },
    y.ticks.map((tick) => [
      svg("line", { x1: left, x2: right, y1: y.at(tick), y2: y.at(tick) }),
      label(percent(tick, 2), { x: left - 8, y: y.at(tick) + 4, "text-anchor": "end" }),
    ]),
    x.ticks.map((tick) => label(percent(tick, 4), { x: x.at(tick), y: bottom + 18 })),
    label("Support", { x: (left + right) / 2, y: HEIGHT - 4 }),
    label("Confidence", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }),
    rules.slice(0, MOST_POINTS).reverse().map(dot),
  );
}

/** A figure of `rules`, on axes that fit `all` of them, so that a filter moves no dot. */
export function scatter(rules, all) {
  const some = rules.length > MOST_POINTS ? `The first ${number(MOST_POINTS)} are drawn. ` : "";
  const reading = h("span.grow.muted", some + HINT);
  const onPoint = (rule) =>
    fill(
      reading,
      h("strong", sentence(rule)),
      ` in ${number(rule.count)} baskets, confidence ${percent(rule.confidence)},`,
      ` lift ${number(rule.lift, 2)}`,
    );
  const area = h("div.plot");
  new ResizeObserver(([{ contentRect }], observer) => {
    if (!area.isConnected) observer.disconnect();
    else if (contentRect.width) fill(area, drawing(rules, all, contentRect.width, onPoint));
  }).observe(area);
  const [weakest, strongest] = range(all, "lift").map((lift) => number(lift, 1));
  const legend = h("span.row.muted", `Lift ${weakest}`, h("span.ramp"), strongest);
  return h("figure.stack.tight", area, h("figcaption.row.fine", reading, legend));
}
