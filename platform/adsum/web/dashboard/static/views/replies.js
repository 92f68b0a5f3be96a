// One message from the composer, and the replies beneath it.

import { fill, h } from "../ui/dom.js";
import { download } from "../ui/files.js";
import { json, number, shortened, time } from "../ui/format.js";
import { button } from "../ui/widgets.js";
import { actBadge } from "./common.js";

const LONGEST = 20_000;
const MOST_REPLIES = 50;

function reply({ act, text }) {
  const save = button("Download all of it", () => download("reply.txt", text), { class: "small" });
  return h(
    "div.reply",
    actBadge(act),
    text && h("pre.tall", { tabindex: 0 }, shortened(text, LONGEST)),
    text?.length > LONGEST && save,
  );
}

function progress({ done, total, note }) {
  const figures = total ? `${number(done)} of ${number(total)}` : "";
  return [
    h("progress", total ? { value: done, max: total } : {}),
    h("span.muted.fine", [note, figures].filter(Boolean).join(" · ")),
  ];
}

/** `talk(signal)` yields the replies, each with `act` and one of `content`, `acl` and `text`. */
export function exchange(title, talk, leaving) {
  const stop = new AbortController();
  const [list, status] = [h("div.stack.tight", { "aria-live": "polite" }), h("div", h("progress"))];
  const cancel = button("Cancel", () => stop.abort(), { class: "small" });
  const head = h(
    "header.row.spread",
    h("div.row", h("h3", title), h("span.muted.fine", time(Date.now()))),
    cancel,
  );
  function add(act, text) {
    list.append(reply({ act, text }));
    if (list.children.length > MOST_REPLIES) list.firstChild.remove();
  }
  async function run() {
    try {
      for await (const { act, content, acl, text } of talk(
        AbortSignal.any([stop.signal, leaving]),
      )) {
        if (act === "agree" && content) fill(status, progress(content));
        else add(act ?? "failure", acl ?? text ?? (content === null ? "" : json(content)));
      }
      if (!list.firstChild) list.append(h("p.muted", "Sent. No reply came, and none was due."));
    } catch (error) {
      if (error.name === "AbortError") add("cancel");
      else add(error.act ?? "failure", error.message);
    }
    cancel.remove();
    status.remove();
  }
  run();
  return h("section.card.stack.tight", head, list, status);
}
