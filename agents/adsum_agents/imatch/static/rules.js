// Preferences: rules put together from menus, and the agent's questions.

import { button, card, dialog, field, fill, form, h } from "/static/adsum.js";

export function questions(agent) {
  const box = h("div.stack");
  let asked = 0;

  async function next() {
    const turn = ++asked;
    const dilemma = await agent.ask("next-question");
    if (turn !== asked) return;
    if (!dilemma.question) {
      fill(box, h("p.muted", "Your agent has no more questions."));
      return;
    }
    const choose = (choice) => async () => {
      await agent.tell("answer-question", { question: dilemma.question, choice });
      if (choice === "skip") await next();
    };
    fill(
      box,
      h("p", dilemma.text),
      h(
        "div.row",
        button(dilemma.first, choose("first")),
        button(dilemma.second, choose("second")),
        button("No preference", choose("skip"), { class: "quiet" }),
      ),
    );
  }

  function draw() {
    fill(box, h("p.muted", "Thinking…"));
    next().catch((error) => fill(box, h("p.notice.bad", error.message)));
    return box;
  }
  const pick = (overview) => [overview.rules, overview.features];
  return card("A question", agent.live(pick, draw));
}

export function rules(agent) {
  const own = new Set();
  const menus = { better: null, worse: "its opposite", when: "always" };
  const select = Object.fromEntries(
    Object.keys(menus).map((name) => [name, h("select", { name })]),
  );
  let current = { rules: [], features: [] };

  function offerFeatures() {
    const names = [...new Set([...current.features, ...own])].sort();
    const literals = names.flatMap((name) => [name, `not ${name}`]);
    for (const [name, blank] of Object.entries(menus)) {
      const chosen = select[name].value;
      const options = literals.map((literal) => h("option", { value: literal }, literal));
      fill(select[name], blank && h("option", { value: "" }, blank), options);
      if (literals.includes(chosen)) select[name].value = chosen;
    }
  }

  function nameFeature({ feature }) {
    // These words and signs are the rules' own, so inside a name they become hyphens.
    const name = feature
      .toLowerCase()
      .replace(/[\s,>!&]+/g, " ")
      .trim()
      .replace(/ (over|if|when|unless|and|or|not) /g, "-$1-");
    own.add(name);
    offerFeatures();
    select.better.value = name;
  }

  const save = (list) => agent.tell("set-rules", { rules: list });
  function add({ better, worse, when }) {
    const rule = `${better}${worse && ` over ${worse}`}${when && ` if ${when}`}`;
    return save([...current.rules, rule]);
  }

  function draw(overview) {
    current = overview;
    offerFeatures();
    const remove = (rule) => () => save(current.rules.filter((other) => other !== rule));
    return current.rules.map((rule) =>
      h(
        "div.row.spread",
        h("span", `I prefer ${rule}`),
        button("Remove", remove(rule), { class: "small quiet", "aria-label": `Remove ${rule}` }),
      ),
    );
  }

  function another() {
    const input = h("input", { name: "feature", required: true, maxlength: 100 });
    dialog("Another feature", "Add", nameFeature, field("Feature", input, "Such as: small group"));
  }

  return card(
    "Your rules",
    h("p.muted", "Each holds when all else is equal. Other people and agents never see them."),
    agent.live(({ rules: list, features }) => ({ rules: list, features }), draw),
    form(
      add,
      h(
        "div.row.fields",
        field("I prefer", select.better),
        field("Over", select.worse),
        field("When", select.when),
      ),
      h("div.row", h("button.primary", "Add rule"), button("Another feature", another)),
    ),
  );
}
