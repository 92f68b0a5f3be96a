// The buttons of the life cycle.

import { ask } from "../ui/asking.js";
import { h } from "../ui/dom.js";
import { button, dialog, field, toast } from "../ui/widgets.js";
import { jsonIn } from "./schema-form.js";

const OWN = new Set(["ams", "df"]);
const TOGGLES = {
  active: ["Suspend", "suspend"],
  suspended: ["Resume", "resume"],
  failed: ["Restart", "resume"],
  waiting: ["Wake up", "wake-up"],
};

function choice(name, values) {
  return h(
    "select",
    { name, required: true },
    values.map((value) => h("option", { value }, value)),
  );
}

async function listNodes() {
  return (await ask("ams", "list-nodes")).nodes.filter((node) => node.online);
}

async function move({ name, node: here }, onDone) {
  const others = (await listNodes()).map((node) => node.name).filter((node) => node !== here);
  if (!others.length) {
    return toast("There is no other node. Start one with: adsum up --node NAME --join URL");
  }
  async function submit({ node }) {
    await ask("ams", "move", { agent: name, node });
    toast(`${name} has moved to ${node}.`, "good");
    onDone("move");
  }
  dialog(`Move ${name}`, "Move", submit, field("To the node", choice("node", others)));
}

function kill({ name }, onDone) {
  async function submit() {
    await ask("ams", "kill", { agent: name });
    toast(`${name} has ended.`);
    onDone("kill");
  }
  const text = "It ends now. Its state and its store are deleted, and its mail is returned.";
  dialog(`Kill ${name}?`, "Kill", submit, h("p.muted", text));
}

export async function spawn(onDone) {
  const nodes = (await listNodes()).filter((node) => node.classes.length);
  if (!nodes.length) return toast("No agent class is installed. Run: adsum up FILE.py");
  const node = choice(
    "node",
    nodes.map((one) => one.name),
  );
  const kind = choice("kind", []);
  const listClasses = () =>
    kind.replaceChildren(...nodes[node.selectedIndex].classes.map((one) => new Option(one, one)));
  node.addEventListener("change", listClasses);
  listClasses();
  async function submit({ name, settings, ...place }) {
    const fields = { ...place, name: name.trim() || null, settings: jsonIn("Settings", settings) };
    toast(`${(await ask("ams", "spawn", fields)).name} has started.`, "good");
    onDone("spawn");
  }
  dialog(
    "Spawn an agent",
    "Spawn",
    submit,
    field("Node", node),
    field("Class", kind),
    field(
      "Name",
      h("input", { name: "name", autocomplete: "off", placeholder: "made up if empty" }),
    ),
    field(
      "Settings",
      h("textarea.mono", { name: "settings", rows: 2, placeholder: "{}" }),
      "JSON, for a class whose __init__ takes arguments.",
    ),
  );
}

/** The buttons for one agent. Call `update` with its latest figures. */
export function commands(first, onDone, style = "") {
  let agent = first;
  async function pauseOrResume() {
    const action = TOGGLES[agent.state][1];
    await ask("ams", action, { agent: agent.name });
    onDone(action);
  }
  const toggle = button("", pauseOrResume, { class: style });
  const buttons = [
    toggle,
    button("Move", () => move(agent, onDone), { class: style }),
    button("Kill", () => kill(agent, onDone), { class: `${style} danger` }),
  ];
  function update(latest) {
    agent = latest;
    const [label] = TOGGLES[agent.state] ?? TOGGLES.active;
    if (toggle.textContent !== label) toggle.textContent = label;
    toggle.disabled = !TOGGLES[agent.state];
  }
  return { buttons: OWN.has(first.name) || first.kind === "client" ? [] : buttons, update };
}
