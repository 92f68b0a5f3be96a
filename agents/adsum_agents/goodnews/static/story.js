// How a story and its verdict are shown.

import { badge, h, percent, svg, time } from "/static/adsum.js";

export const LABELS = ["good", "good-uncertain", "neutral", "bad-uncertain", "bad"];
const TONES = { positive: "good", negative: "bad" };
const CONTEXT = 110;

export function wording(label) {
  return label.replace("-", ", ");
}

export function verdictBadge(verdict) {
  const element = badge(wording(verdict.label), TONES[verdict.polarity]);
  element.classList.toggle("uncertain", verdict.label.endsWith("uncertain"));
  return [element, h("span.fine.muted", `${percent(verdict.confidence)} sure`)];
}

function abridged(letters) {
  if (letters.length <= 2 * CONTEXT + 20) return letters.join("");
  return `${letters.slice(0, CONTEXT).join("")} … ${letters.slice(-CONTEXT).join("")}`;
}

/** The text with its phrases marked. `starts` counts code points, not UTF-16 units. */
export function highlighted(text, verdict) {
  const letters = [...text];
  const marks = verdict.phrases
    .map((phrase, place) => ({ phrase, start: verdict.starts[place] }))
    .sort((a, b) => a.start - b.start);
  const parts = [];
  let shown = 0;
  for (const { phrase, start } of marks) {
    if (start < shown) continue;
    parts.push(abridged(letters.slice(shown, start)));
    parts.push(h("mark", { class: TONES[verdict.polarity] ?? "accent" }, phrase));
    shown = start + [...phrase].length;
  }
  parts.push(abridged(letters.slice(shown)));
  const plain = (part) => (typeof part === "string" ? part.replace(/\n\s*\n/g, "\n") : part);
  return h("p.news-text", parts.map(plain));
}

export function origin(story) {
  const link = { href: story.link, target: "_blank", rel: "noreferrer" };
  const source = /^https?:\/\//i.test(story.link)
    ? h("a", link, story.source || "Source")
    : story.source;
  return h("span.fine.muted.grow", time(story.published), source && " · ", source);
}

/** A bar for each story, oldest on the left: up for good, down for bad, pale for a forecast. */
export function trend(news) {
  const bars = news.toReversed().map(({ verdict }, place) => {
    const size = verdict.polarity === "neutral" ? 2 : 4 + 12 * verdict.confidence;
    const y = { positive: 16 - size, neutral: 15, negative: 16 }[verdict.polarity];
    return svg("rect", { class: verdict.label, x: place * 9, y, width: 7, height: size });
  });
  const label = news.toReversed().map(({ verdict }) => wording(verdict.label));
  const size = { width: news.length * 9, height: 32 };
  return svg("svg.news-trend", { ...size, role: "img", "aria-label": label.join("; ") }, bars);
}
