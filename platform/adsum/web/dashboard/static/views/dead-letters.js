// The messages that were not handled, and why.

import { ask } from "../ui/asking.js";
import { h, keyed } from "../ui/dom.js";
import { json, number, time } from "../ui/format.js";
import { look } from "../ui/http.js";
import { every } from "../ui/timing.js";
import { badge, button, empty, toast } from "../ui/widgets.js";
import { actBadge, gist, searchBox } from "./common.js";

const SHOWN = 100;

function letterRow({ number: serial, node, at, mail, reason }, refresh) {
  async function resend() {
    await ask("ams", "resend", { number: serial, node });
    toast(`Sent to ${mail.receiver} again.`, "good");
    refresh();
  }
  const whole = typeof mail.content === "string" ? mail.content : json(mail.content);
  const element = h(
    "li.letter",
    h(
      "div.stack.tight",
      h(
        "div.row",
        h("strong", `${mail.sender} → ${mail.receiver}`),
        actBadge(mail.act),
        h("span.muted.fine", `${time(at)} on ${node}`),
      ),
      h("p", badge(reason.code, "bad"), " ", reason.text || reason.args.join(" ")),
      mail.content !== null &&
        h("details", h("summary.mono.muted.breaks", gist(mail.content)), h("pre.tall", whole)),
    ),
    button("Resend", resend, { class: "small" }),
  );
  return { element };
}

export function deadLetters({ root, signal }) {
  const search = searchBox("Filter by agent, reason or content", "", () => refresh());
  const [list, foot] = [h("ul.letters"), h("p.foot.muted.fine", { hidden: true })];
  const none = empty(
    "No dead letters",
    "A message that cannot be handled lands here with the reason, and you can send it again.",
  );
  none.hidden = true;
  root.append(h("div.row", search), h("section.card.flush", list, none, foot));
  const draw = keyed(
    list,
    (one) => `${one.node} ${one.number} ${one.at}`,
    (one) => letterRow(one, refresh),
  );
  async function update(visible) {
    const { letters, total } = await look("dead-letters", {}, visible);
    const wanted = search.value.trim().toLowerCase();
    const found = letters.filter(({ mail, reason }) =>
      JSON.stringify([mail, reason]).toLowerCase().includes(wanted),
    );
    draw(found.slice(-SHOWN).reverse());
    [none.hidden, foot.hidden, search.hidden] = [
      letters.length > 0,
      !letters.length,
      !letters.length,
    ];
    foot.textContent = `Showing the latest ${Math.min(SHOWN, found.length)} of ${number(total)}.`;
  }
  const refresh = every(2, update, { signal });
}
