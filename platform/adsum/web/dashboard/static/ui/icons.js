// Line icons on a grid of 24.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  agents: `${ring(12, 6, 3)}${ring(5, 18, 3)}${ring(19, 18, 3)}M10.5 9l-4 6M13.5 9l4 6M8 18h8`,
  sniffer: "M4 3v18M20 3v18M4 8h12m-3-3 3 3-3 3M20 16H8m3-3-3 3 3 3",
  directory: `${ring(10.5, 10.5, 6.5)}M15.5 15.5 21 21`,
  ontologies: "M12 6C10 4 6 4 3 4v15c3 0 7 0 9 2 2-2 6-2 9-2V4c-3 0-7 0-9 2v15",
  "dead-letters": "M13 19H3V5h18v7M3 6l9 7 9-7M17 16l5 5m0-5-5 5",
  compose: "M21 3 3 10l7 4 4 7zM21 3 10 14",
  page: "M4 4h16v16H4zM4 9h16M9 9v11",
  person: `${ring(12, 8, 4)}M4 21c1-8 15-8 16 0`,
  theme: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
  leave: "M10 4H4v16h6M10 12h11m-4-4 4 4-4 4",
};

export function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
