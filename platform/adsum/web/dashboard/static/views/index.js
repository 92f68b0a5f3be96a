// The operator's views, in the order of the menu.

import { agent } from "./agent.js";
import { agents } from "./agents.js";
import { composer } from "./composer.js";
import { deadLetters } from "./dead-letters.js";
import { directory } from "./directory.js";
import { ontologies } from "./ontologies.js";
import { sniffer } from "./sniffer.js";

export const VIEWS = [
  { path: "agents", title: "Agents", show: agents },
  { path: "agent", title: "Agent", show: agent, under: "agents" },
  { path: "sniffer", title: "Sniffer", show: sniffer },
  { path: "compose", title: "Composer", show: composer },
  { path: "directory", title: "Directory", show: directory },
  { path: "ontologies", title: "Ontologies", show: ontologies },
  { path: "dead-letters", title: "Dead letters", show: deadLetters },
];
