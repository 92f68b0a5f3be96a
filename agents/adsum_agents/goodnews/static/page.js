// Each company's timeline, the stories that most need a label, and a box to try a text.

import {
  ask,
  button,
  card,
  dialog,
  empty,
  every,
  field,
  fill,
  form,
  h,
  notice,
  subscribe,
  toast,
} from "/static/adsum.js";
import { highlighted, LABELS, origin, trend, verdictBadge, wording } from "./story.js";

const AGENT = "goodnews";

export default function ({ root, tools, signal }) {
  const timelines = h("div.columns");
  const doubts = h("div.stack");
  const request = (action, fields) => ask(AGENT, action, fields, { signal });
  let drawn;

  async function draw() {
    const found = await Promise.all([request("timelines"), request("least-sure", { count: 3 })]);
    if (drawn === JSON.stringify(found)) return;
    drawn = JSON.stringify(found);
    const [lines, unsure] = found;
    const advice = "Add a feed or a folder, and its stories appear here.";
    fill(timelines, lines.length > 0 ? lines.map(timeline) : empty("No news yet", advice));
    fill(doubts, unsure.length > 0 ? unsure.map(entry) : h("p.muted", "No story needs a label."));
  }

  function showError(error) {
    drawn = undefined;
    fill(timelines, notice(error.message, "bad"));
  }

  function timeline({ company, news }) {
    const stories = news.length > 0 ? news.map(entry) : h("p.muted", "No news on file.");
    const head = h("div.row.spread", h("h2", company), trend(news));
    const body = h("div.stack.news-list", stories);
    return h("section.card.stack", { "aria-label": company }, head, body);
  }

  function entry({ story, verdict }) {
    const teach = button("Relabel", () => correct(story, verdict), { class: "quiet small" });
    const head = h("div.row", verdictBadge(verdict), origin(story), teach);
    return h("article.news-story", head, highlighted(story.text, verdict));
  }

  function correct(story, verdict) {
    const { company } = verdict;
    const choices = LABELS.map((label) =>
      h("option", { value: label, selected: label === verdict.label }, wording(label)),
    );
    async function teach({ label }) {
      const names = company && (await request("get-watchlist"));
      const spelled = names?.find((name) => name.split("|")[0].trim() === company) ?? company;
      await request("correct", { story: story.number, label, company: spelled });
      refresh();
    }
    const question = company ? `Label for ${company}` : "Label";
    const control = field(question, h("select", { name: "label" }, choices));
    dialog("Correct the verdict", "Teach", teach, highlighted(story.text, verdict), control);
  }

  async function editWatchlist() {
    const area = h("textarea", { name: "names", rows: 8 });
    area.value = (await request("get-watchlist")).join("\n");
    async function save({ names }) {
      const companies = names.split("\n").filter((name) => name.trim());
      await request("set-watchlist", { companies });
      refresh();
    }
    const hint = "One a line, with other names after bars: Alphabet|Google. None shows all.";
    dialog("Watchlist", "Save", save, field("Companies", area, hint));
  }

  function addSource() {
    async function add({ address }) {
      const source = await ask("news-feed", "add-source", { address }, { signal });
      toast(source.error || `Stories filed: ${source.reported}`, source.error ? "warn" : "good");
    }
    const input = h("input", { name: "address", required: true });
    const hint = "An RSS or Atom address, or a folder on the platform's machine.";
    dialog("Add a source", "Add", add, field("Address", input, hint));
  }

  const answer = h("div.stack");
  async function classify({ text }) {
    const [whole, each] = await Promise.all([
      request("classify", { text }),
      request("classify-companies", { text }),
    ]);
    const shown = (verdict) => [
      h("div.row", verdict.company && h("strong", verdict.company), verdictBadge(verdict)),
      highlighted(text, verdict),
    ];
    const verdicts = each.length > 1 ? each : [whole];
    fill(
      answer,
      verdicts.map((verdict) => h("article.news-story", shown(verdict))),
    );
  }
  const text = field("Text", h("textarea", { name: "text", rows: 3, required: true }));
  const trial = form(classify, text, h("div.row", h("button.primary", "Classify")));

  tools.append(button("Watchlist", editWatchlist), button("Add a source", addSource));
  root.append(
    timelines,
    h("div.columns", card("Least sure", doubts), card("Try a text", trial, answer)),
  );
  const refresh = every(60, draw, { signal, onError: showError });
  subscribe(AGENT, "watch", {}, refresh, { signal, onOpen: refresh });
}
