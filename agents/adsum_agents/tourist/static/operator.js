// The operator's live map. It shows only what the data mine publishes to everybody.

import {
  ask,
  card,
  empty,
  filePicker,
  fill,
  h,
  notice,
  stat,
  subscribe,
  table,
  toast,
} from "/static/adsum.js";
import { map } from "./map.js";
import { clock, flags, nameOf, simulated, verdictBadge } from "./outlooks.js";

const COLUMNS = [
  { title: "Venue", cell: (outlook) => h("div.row", nameOf(outlook.venue), flags(outlook)) },
  { title: "Verdicts", cell: verdictBadge },
  { title: "Crowd", cell: (outlook) => outlook.crowding ?? "" },
];

export default function draw({ root, signal }) {
  const live = h("div.stack");
  const problem = h("div");

  async function load(file) {
    fill(problem);
    try {
      const loaded = await ask("datamine", "load-venues", { file }, { signal });
      toast(`Venues loaded: ${loaded}`, "good");
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
  }

  const hint = "CSV with name, lat and lon, or GeoJSON. It replaces the present venues.";
  const venues = card("Venues", filePicker("Drop a file of venues", load, { hint }), problem);
  const chart = map();
  const list = h("div.city-list", { tabindex: 0 });
  const town = h(
    "div.city-layout",
    { hidden: true },
    card("Where people are happy", chart.element),
    card("Best first", list),
  );
  root.append(h("div.stack", live, town, venues));

  function show(bulletin) {
    const { outlooks } = bulletin;
    venues.hidden = bulletin.simulated;
    town.hidden = !outlooks.length;
    fill(live, summary(bulletin));
    fill(list, table(COLUMNS, outlooks));
    if (outlooks.length) chart.update(outlooks);
  }

  const onError = (error) => fill(live, notice(error.message, "bad"));
  subscribe("datamine", "nearby", {}, show, { signal, onError });
}

function summary(bulletin) {
  const { outlooks } = bulletin;
  if (!outlooks.length) return empty("No venues yet", "Load them below, and the map appears.");
  const known = outlooks.filter((outlook) => outlook["enough-data"]);
  return [
    simulated(bulletin),
    h(
      "div.stats",
      stat("With enough data", `${known.length} of ${outlooks.length}`),
      stat("Unusual now", known.filter((outlook) => outlook.flags?.length).length),
      stat("Evidence up to", known.length ? clock(known[0]["evidence-until"]) : "none"),
      stat("Next figures", clock(bulletin["next-release"])),
    ),
  ];
}
