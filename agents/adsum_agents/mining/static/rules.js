// Rules as text and as files.

import { ask } from "/static/adsum.js";

const COLUMNS = "antecedent consequent count support confidence lift leverage conviction".split(
  " ",
);

export function sentence(rule) {
  return `${rule.antecedent.join(", ")} ⇒ ${rule.consequent.join(", ")}`;
}

/** Whether a rule mentions each of some comma-separated words, on the given sides. */
export function mentions(search, sides) {
  const words = search.toLowerCase().split(",");
  return (rule) => {
    const items = sides.flatMap((side) => rule[side]).join("\n");
    return words.every((word) => items.toLowerCase().includes(word.trim()));
  };
}

/** The rules of this page and of all those after it. */
export async function* everyPage(page, signal) {
  yield page.rules;
  while (page.next) {
    page = await ask("miner", "next-page", { cursor: page.next }, { signal });
    yield page.rules;
  }
}

/** An apostrophe keeps a spreadsheet from running an item's name as a formula. */
function csvCell(value) {
  if (!Array.isArray(value)) return value ?? "inf";
  const text = value.join(", ").replace(/^(\s*[=+\-@]|[\t\r])/, "'$1");
  return `"${text.replaceAll('"', '""')}"`;
}

export const FORMATS = {
  csv: {
    label: "CSV",
    start: `\ufeff${COLUMNS.join(",")}\n`,
    line: (rule) => `${COLUMNS.map((name) => csvCell(rule[name])).join(",")}\n`,
  },
  jsonl: { label: "JSON Lines", start: "", line: (rule) => `${JSON.stringify(rule, COLUMNS)}\n` },
};
