// A participant's view of their personal agent.

import { ask, button, empty, every, fill, h, toast } from "/static/adsum.js";
import { matches, notices } from "./matches.js";
import { questions, rules } from "./rules.js";
import { data, nearby, notifications, profile } from "./settings.js";

const REFRESH_SECONDS = 2;

export default async function draw(view) {
  const { root, me, signal } = view;
  try {
    await ask("imatch", "reputation-of", { member: me.name }, { signal });
  } catch (error) {
    if (error.code !== "not-a-member") throw error;
    const text =
      "Your own agent looks for a study partner, tutor, supervisor or internship. Your " +
      "preferences stay with it, and contact details pass only when both of you accept.";
    const join = () => work(view);
    fill(root, empty("Find people to work with", text, button("Join", join, { class: "primary" })));
    return;
  }
  await work(view);
}

async function work(view) {
  const erased = new AbortController();
  const signal = AbortSignal.any([view.signal, erased.signal]);
  const { agent: name } = await ask("imatch", "join", {}, { signal });
  const parts = [];
  let asked = 0;

  async function refresh() {
    const turn = ++asked;
    const overview = await agent.ask("show");
    if (turn !== asked) return;
    for (const part of parts) {
      const shown = JSON.stringify(part.pick(overview));
      if (shown !== part.shown) fill(part.element, part.draw(part.pick(overview)));
      part.shown = shown;
    }
  }

  const agent = {
    ask: (action, fields = {}) => ask(name, action, fields, { signal }),
    /** Ask for a change, and show its effect. */
    async tell(action, fields) {
      await agent.ask(action, fields);
      await refresh();
    },
    /** An element that is drawn again only when its part of the overview changes. */
    live(pick, draw) {
      const element = h("div.stack");
      parts.push({ element, pick, draw });
      return element;
    },
    async erase() {
      erased.abort();
      const { unreached } = await ask(name, "erase-data", {});
      if (unreached.length) toast(`Erased, but not yet at ${unreached.join(", ")}.`, "warn");
      else toast("Your data is erased.", "good");
      await draw(view);
    },
    signal,
  };

  const overview = await agent.ask("show");
  const activity = [matches(agent), questions(agent), rules(agent), notices(agent)];
  const about = profile(agent, overview.profile);
  const settings = [nearby(agent), notifications(agent, overview.notify), data(agent)];
  const columns = overview.profile.interests
    ? [activity, [about, settings]]
    : [[about, settings], activity];
  fill(
    view.root,
    h(
      "div.columns",
      columns.map((column) => h("div.stack", column)),
    ),
  );
  every(REFRESH_SECONDS, refresh, { signal });
}
