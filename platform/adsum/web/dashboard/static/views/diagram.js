// A sequence diagram. Only the rows in sight are in the document.

import { fill, h, keyed } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { gist, toneOf } from "./common.js";

const ROW = 38;
const SPARE = 1;
const LANE = 100;
const FEWEST_LANES = 5;
const OTHERS = "(others)";
const clock = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

function tally(items) {
  const counts = new Map();
  for (const { line } of items) {
    if (line.gap) continue;
    for (const name of [line.sender, line.receiver]) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

/**
 * Up to `room` lanes for the `wanted` names and their counts. A name keeps its place, and one
 * that is no longer wanted stays until its place is needed.
 */
function chooseLanes(wanted, before, room) {
  const crowded = wanted.size > room;
  const most = crowded ? room - 1 : room;
  const rank = (name) => wanted.get(name) + (before.includes(name) ? 0.5 : 0);
  const chosen = new Set([...wanted.keys()].sort((a, b) => rank(b) - rank(a)).slice(0, most));
  const lanes = before.filter((name) => name !== OTHERS).slice(0, most);
  for (const name of wanted.keys()) {
    if (!chosen.has(name) || lanes.includes(name)) continue;
    lanes[lanes.length < most ? lanes.length : lanes.findIndex((old) => !chosen.has(old))] = name;
  }
  return crowded ? [...lanes, OTHERS] : lanes;
}

function arrow(line, lanes) {
  const [from, to] = [line.sender, line.receiver].map((name) =>
    lanes.indexOf(lanes.includes(name) ? name : OTHERS),
  );
  const folded = lanes[from] === OTHERS || lanes[to] === OTHERS;
  const detail = folded ? `${line.sender} → ${line.receiver}` : gist(line.content, 90);
  const way = from === to ? "loop" : from < to ? "rightward" : "leftward";
  const style = { "--from": Math.min(from, to), "--span": Math.abs(from - to) };
  return h(
    "div.arrow",
    { class: `${way} ${toneOf(line.act)}`, style },
    h("span.label", h("b", line.act), " ", h("span", detail)),
  );
}

export class Diagram {
  #items = [];
  #names = new Map();
  #lanes = [];
  #selected = null;
  #cause = null;
  #head = h("div.lanes", { "aria-hidden": true });
  #lines = h("div.lifelines");
  #rows = h("div.rows");
  #sheet = h("div.sheet", this.#lines, this.#rows);
  #drawRows = keyed(
    this.#rows,
    ({ item }) => item.key,
    ({ item }) => this.#row(item),
  );

  /** `onLeaveEnd` is called when the reader scrolls back from the latest message. */
  constructor({ onSelect, onLeaveEnd }) {
    this.onSelect = onSelect;
    let top = 0;
    const onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      if (scrollTop < top && scrollHeight - scrollTop - clientHeight > ROW) onLeaveEnd();
      top = scrollTop;
      this.#draw();
    };
    const attributes = {
      role: "listbox",
      tabindex: 0,
      "aria-label": "Messages",
      onscroll,
      onkeydown: (event) => this.#key(event),
    };
    this.element = h("div.diagram", attributes, this.#head, this.#sheet);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  get items() {
    return this.#items;
  }

  /** Show these items, with the latest in sight. */
  show(items) {
    this.#items = [...items];
    this.#names = tally(items);
    this.#sheet.style.height = `${items.length * ROW + 12}px`;
    this.element.scrollTop = this.element.scrollHeight;
    this.#draw();
  }

  /** Mark a message and its cause, and bring it into sight. */
  select(line) {
    [this.#selected, this.#cause] = [line, line?.cause];
    const index = this.#items.findIndex((item) => item.line === line);
    const { scrollTop, clientHeight } = this.element;
    const lowest = (index + 1) * ROW + this.#head.offsetHeight - clientHeight;
    if (index >= 0) this.element.scrollTop = Math.min(index * ROW, Math.max(scrollTop, lowest));
    this.element.removeAttribute("aria-activedescendant");
    this.#draw();
    this.#rows
      .querySelector("[aria-selected=true] .label")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #key(event) {
    const messages = this.#items.map((item) => item.line).filter((line) => !line.gap);
    const [at, last] = [messages.indexOf(this.#selected), messages.length - 1];
    const next = {
      ArrowUp: at < 0 ? last : at - 1,
      ArrowDown: at < 0 ? last : at + 1,
      Home: 0,
      End: last,
    }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (messages[next]) this.onSelect(messages[next]);
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW) - SPARE);
    const visible = this.#items.slice(first, first + Math.ceil(clientHeight / ROW) + 2 * SPARE);
    this.#drawLanes(visible);
    this.#rows.style.top = `${first * ROW}px`;
    this.#drawRows(visible.map((item) => ({ item })));
  }

  /** Every name if all fit; otherwise those of the rows in sight. */
  #drawLanes(visible) {
    const room = Math.max(FEWEST_LANES, Math.floor(this.element.clientWidth / LANE) - 1);
    const wanted = this.#names.size <= room ? this.#names : tally(visible);
    const lanes = chooseLanes(
      wanted,
      this.#lanes.filter((name) => this.#names.has(name)),
      room,
    );
    if (String(lanes) === String(this.#lanes)) return;
    this.#lanes = lanes;
    this.element.style.setProperty("--lanes", lanes.length || 1);
    fill(
      this.#head,
      lanes.map((name) => h("div", h("span", { title: name }, name))),
    );
    fill(
      this.#lines,
      lanes.map(() => h("i")),
    );
  }

  #row({ key, line }) {
    if (line.gap)
      return { element: h("div.gap", h("span", `${count(line.gap, "message")} not shown`)) };
    const route = h("span.unseen", ` from ${line.sender} to ${line.receiver}`);
    const element = h("div.message", {
      id: key,
      role: "option",
      onclick: () => this.onSelect(line),
    });
    let drawnFor;
    const update = () => {
      if (drawnFor !== this.#lanes)
        fill(element, h("time", clock.format(new Date(line.at))), arrow(line, this.#lanes), route);
      drawnFor = this.#lanes;
      element.ariaSelected = line === this.#selected;
      element.classList.toggle("cause", line.id === this.#cause);
      if (line === this.#selected) this.element.setAttribute("aria-activedescendant", key);
    };
    return { element, update };
  }
}
