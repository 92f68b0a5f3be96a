// The profile, standing queries, notifications, and the owner's data.

import { button, card, dialog, download, field, form, h, toast } from "/static/adsum.js";
import { ROLES } from "./matches.js";

const POSITION_EVERY_MS = 10_000;

const listed = (text) => text.split(",").flatMap((part) => part.trim() || []);
const text = (name, value, more) => h("input", { name, value, ...more });
const tick = (name, label, checked) =>
  h("label.tick", h("input", { type: "checkbox", name, checked }), label);

export function profile(agent, saved) {
  const roles = (side, legend) =>
    h(
      "fieldset.roles",
      h("legend", legend),
      Object.entries(ROLES).map(([role, label]) =>
        tick(`${side}.${role}`, label, saved[side].includes(role)),
      ),
    );
  async function save(values) {
    const ticked = (side) => Object.keys(ROLES).filter((role) => values[`${side}.${role}`]);
    await agent.tell("set-profile", {
      name: values.name,
      interests: values.interests,
      contact: values.contact,
      features: listed(values.features),
      requires: listed(values.requires),
      seeks: ticked("seeks"),
      offers: ticked("offers"),
    });
    toast("Your profile is saved.", "good");
  }
  const interests = h("textarea", { name: "interests", rows: 3, value: saved.interests });
  return card(
    "Your profile",
    form(
      save,
      field("Name", text("name", saved.name, { required: true }), "Suggested partners see this."),
      field("Interests", interests, "Keywords or prose. Partners see only what you share."),
      roles("seeks", "I am looking for"),
      roles("offers", "I offer"),
      field(
        "My features",
        text("features", saved.features.join(", ")),
        "Such as: funded, remote, evenings. Suggested partners see these.",
      ),
      field("A partner must have", text("requires", saved.requires.join(", ")), "Private."),
      field("Contact details", text("contact", saved.contact), "Given only when you both accept."),
      h("div.row", h("button.primary", "Save profile")),
    ),
  );
}

export function nearby(agent) {
  let watching = null;
  let waiting = null;
  let sent = 0;

  function report({ coords }) {
    const place = { lat: coords.latitude, lon: coords.longitude };
    function send() {
      sent = Date.now();
      agent.ask("arrive", { place }).catch((error) => toast(error.message, "bad"));
    }
    clearTimeout(waiting);
    waiting = setTimeout(send, Math.max(0, sent + POSITION_EVERY_MS - Date.now()));
  }
  function stop() {
    if (watching !== null) navigator.geolocation.clearWatch(watching);
    clearTimeout(waiting);
  }
  function share({ target }) {
    stop();
    const failed = (error) => toast(error.message, "bad");
    watching = target.checked ? navigator.geolocation.watchPosition(report, failed) : null;
  }
  agent.signal.addEventListener("abort", stop);

  const draw = (watches) =>
    watches.map(({ query, within }) =>
      h(
        "div.row.spread",
        h("span", h("span.mono", query), ` within ${within} m`),
        button("Remove", () => agent.tell("unwatch", { query }), { class: "small quiet" }),
      ),
    );
  const watch = ({ attribute, value, within }) =>
    agent.tell("watch", { query: `[${attribute}=${value || "*"}]`, within: Number(within) });
  return card(
    "Nearby",
    h("div", { onchange: share }, tick("share", "Tell my agent where I am", false)),
    agent.live((overview) => overview.watches, draw),
    form(
      watch,
      h(
        "div.row.fields",
        field("Kind", text("attribute", "service", { required: true })),
        field("Value", text("value", "", { placeholder: "any" })),
        field("Metres", text("within", 200, { type: "number", min: 1, required: true })),
      ),
      h("div.row", h("button", "Tell me when I am near")),
    ),
  );
}

export function notifications(agent, saved) {
  const channels = { page: "On this page only", email: "By email", message: "In my console" };
  const options = Object.entries(channels).map(([value, label]) => h("option", { value }, label));
  async function save({ channel, address, daily }) {
    await agent.tell("notify-by", { channel, address, daily: Boolean(daily) });
    toast("Your choice is saved.", "good");
  }
  return card(
    "Notifications",
    form(
      save,
      h(
        "div.row.fields",
        field("Tell me", h("select", { name: "channel", value: saved.channel }, options)),
        field("Email address", text("address", saved.address, { type: "email" })),
      ),
      tick("daily", "At most once a day", saved.daily),
      h("div.row", h("button", "Save choice")),
    ),
  );
}

export function data(agent) {
  async function save() {
    const archive = await agent.ask("export-data");
    download("imatch.json", JSON.stringify(archive, null, 2), "application/json");
  }
  function erase() {
    const warning = "Your profile, rules, matches and ratings go for good, at your partners too.";
    dialog("Erase your data?", "Erase", agent.erase, h("p", warning));
  }
  const buttons = [
    button("Export my data", save),
    button("Erase my data", erase, { class: "danger" }),
  ];
  return card("Your data", h("div.row", buttons));
}
