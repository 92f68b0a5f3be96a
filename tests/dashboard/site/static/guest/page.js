import { ask, h } from "/static/adsum.js";

export default async function ({ root, me }) {
  const { coords } = await new Promise((found) => navigator.geolocation.getCurrentPosition(found));
  const seen = await ask("workshop", "who-am-i");
  root.append(h("p", `${me.name} is ${seen} at ${coords.latitude}`));
}
