// Sends a message: from a form that an action's schema gives, or as raw ACL.

import { answers } from "../ui/asking.js";
import { fill, h } from "../ui/dom.js";
import { exactly, lines, look, request } from "../ui/http.js";
import { button, empty, field, form, notice } from "../ui/widgets.js";
import { keepInAddress } from "./common.js";
import { exchange } from "./replies.js";
import { prose } from "./schema.js";
import { schemaForm } from "./schema-form.js";

const ASKING = ["request", "query-ref", "query-if", "subscribe"];
const SAMPLE = `(request
  :receiver (set (agent-identifier :name ams))
  :content "((action (agent-identifier :name ams) (get-description)))")`;

function sendRow() {
  return h("div.row", h("button.primary", "Send"), h("span.muted.fine.wide-only", "or Ctrl+Enter"));
}

function rawForm(send) {
  async function* talk(acl, signal) {
    yield* lines(await request("/api/send", { method: "POST", body: acl, signal }));
  }
  const text = h("textarea.mono", {
    name: "acl",
    rows: 8,
    spellcheck: "false",
    required: true,
    value: SAMPLE,
  });
  const hint = "The platform fills in the sender, the conversation, the language and the ontology.";
  const submit = ({ acl }) => send("Raw ACL", (signal) => talk(acl, signal));
  return form(submit, field("Message", text, hint), sendRow());
}

function actionForm(send, params, leaving) {
  const names = h("datalist", { id: "agent-names" });
  const agent = h("input", {
    list: names.id,
    required: true,
    autocomplete: "off",
    placeholder: "its name",
    value: params.get("agent"),
    oninput: load,
  });
  const action = h("select", { required: true, onchange: choose });
  const body = h("div.stack");
  let [handlers, fields, loading] = [[], null, null];

  function choose() {
    const handler = handlers[action.selectedIndex];
    fields = schemaForm(handler["content-schema"]);
    fill(
      body,
      handler.doc && h("p.muted", prose(handler.doc)),
      fields.element.firstChild && fields.element,
    );
    keepInAddress("compose", { agent: agent.value.trim(), action: handler.content });
  }
  async function load() {
    loading?.abort();
    loading = new AbortController();
    const [name, signal] = [agent.value.trim(), AbortSignal.any([loading.signal, leaving])];
    fill(action);
    fill(body, h("p.muted", "Choose an agent to see what it can be asked."));
    const rows = (await look("agents", { q: name }, signal)).nodes.flatMap((node) => node.rows);
    fill(
      names,
      rows.map((row) => h("option", { value: row.name }, row.kind)),
    );
    if (!name) return;
    try {
      handlers = (await look("manual", { name }, signal)).handlers;
    } catch (error) {
      if (!signal.aborted && !rows.length) fill(body, notice(error.message, "warn"));
      return;
    }
    handlers = handlers.filter((one) => ASKING.includes(one.act) && one["content-schema"]);
    if (!handlers.length)
      return fill(body, notice(`${name} takes no typed request. Write to it in raw ACL.`));
    const label = (one) => (one.act === "request" ? one.content : `${one.content} (${one.act})`);
    fill(
      action,
      handlers.map((one) => h("option", label(one))),
    );
    action.selectedIndex = Math.max(
      0,
      handlers.findIndex((one) => one.content === params.get("action")),
    );
    choose();
  }
  function submit() {
    const [name, { act, content }, values] = [
      agent.value.trim(),
      handlers[action.selectedIndex],
      fields.read(),
    ];
    send(`${act} ${content} → ${name}`, (signal) =>
      answers(name, content, values, { act, signal, reviver: exactly }),
    );
  }
  load();
  return form(
    submit,
    h("div.grid", field("Agent", agent), field("Action", action)),
    names,
    body,
    sendRow(),
  );
}

export function composer({ root, tools, params, signal }) {
  const none = h(
    "div.card",
    empty("No replies yet", "Send a message, and its replies appear here."),
  );
  const replies = h("div.stack", { role: "region", "aria-label": "Replies" }, none);
  function send(title, talk) {
    none.remove();
    replies.prepend(exchange(title, talk, signal));
    replies.firstChild.scrollIntoView({ block: "nearest" });
  }
  const forms = [actionForm(send, params, signal), rawForm(send)];
  const tabs = ["Form", "Raw ACL"].map((label, index) => button(label, () => open(index)));
  function open(chosen) {
    for (const [index, tab] of tabs.entries()) {
      tab.ariaPressed = index === chosen;
      forms[index].hidden = index !== chosen;
    }
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.target.form?.requestSubmit();
  }
  open(0);
  tools.append(h("div.segments", tabs));
  root.append(h("section.card", { onkeydown }, forms), replies);
}
