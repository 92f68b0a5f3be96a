// What the operator sees of a page that is for participants.

import { fill, h } from "../ui/dom.js";
import { request } from "../ui/http.js";
import { card, field, form } from "../ui/widgets.js";

export function invite({ root }, page) {
  const result = h("div.stack");
  async function issue({ name }) {
    const body = JSON.stringify({ name: name.trim() });
    const { token } = await (await request("/api/tokens", { method: "POST", body })).json();
    const href = `${location.origin}/sign-in#${new URLSearchParams({ key: token, page: page.name })}`;
    const link = h("input.mono", { readonly: true, value: href });
    const open = h("a.button", { href, target: "_blank" }, "Open in a new tab");
    const hint = `It is shown once. To end it, run: adsum token revoke ${name.trim()}`;
    fill(result, field(`The link for ${name}`, link, hint), h("div.row", open));
    link.select();
  }
  const name = field("Name", h("input", { name: "name", required: true, autocomplete: "off" }));
  const text =
    "Each signs in with a link of their own, speaks under that name, and sees only the pages for participants.";
  root.append(
    card(
      "This page is for participants",
      h("p.muted", text),
      form(issue, h("div.row.fields", name, h("button.primary", "Make a link"))),
      result,
    ),
  );
}
