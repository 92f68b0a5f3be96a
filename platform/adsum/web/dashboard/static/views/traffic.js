// The messages that the sniffer has seen, in the order of their sending, and their exports.

import { batches, exactly, query, request } from "../ui/http.js";
import { pause, whileVisible } from "../ui/timing.js";
import { gist } from "./common.js";

const KEPT = 2000;
const RECENT = 500;
const RATE = 100;
const RETRY = 2;
const LOOKUP_MS = 3000;

export class Traffic {
  /** Messages, and `{ gap }` where some were left out. Each has a `key`. */
  items = [];
  #keys = new Set();
  #gaps = 0;

  /** Follow the platform's mail until `signal` aborts. `onNews` gets each batch that is new. */
  follow(filters, signal, onNews) {
    const path = `/api/sniff${query({ ...filters, recent: RECENT, rate: RATE })}`;
    whileVisible(async (visible) => {
      while (!visible.aborted) {
        try {
          const response = await request(path, { signal: visible });
          for await (const batch of batches(response, exactly))
            onNews(batch.filter((line) => this.#add(line)));
        } catch (error) {
          if (!visible.aborted && error.code !== "unreachable") return reportError(error);
        }
        await pause(RETRY, visible);
      }
    }, signal);
  }

  #add(line) {
    if ("code" in line) throw new Error(line.text);
    const key = line.gap ? `gap-${++this.#gaps}` : `${line.id}-${line.at}`;
    if (this.#keys.has(key)) return false;
    const at = line.at ?? this.items.at(-1)?.at ?? "";
    const place = this.items.findLastIndex((other) => other.at <= at) + 1;
    this.items.splice(place, 0, { key, at, line });
    this.#keys.add(key);
    if (this.items.length > KEPT) this.#keys.delete(this.items.shift().key);
    return true;
  }
}

/** A message that the filter has hidden, if a node still has it. */
export async function findMessage(id, signal) {
  const patience = AbortSignal.any([signal, AbortSignal.timeout(LOOKUP_MS)]);
  try {
    const response = await request(`/api/sniff${query({ id, recent: 1 })}`, { signal: patience });
    for await (const [line] of batches(response, exactly)) return line;
  } catch (error) {
    if (!patience.aborted) throw error;
  }
  return null;
}

export function jsonLines(items) {
  return items.map(({ line }) => `${JSON.stringify(line)}\n`).join("");
}

/** Mermaid reads `#59;` as the character with that number, and never as syntax. */
function escaped(text) {
  return text.replace(/[^\p{L}\p{N} _.,=@-]/gu, (character) => `#${character.codePointAt(0)};`);
}

export function mermaid(items) {
  const aliases = new Map();
  const alias = (name) => aliases.get(name) ?? aliases.set(name, `a${aliases.size}`).get(name);
  const statements = items.flatMap(({ line }) => {
    if (line.gap) return aliases.size ? `Note over a0: ${line.gap} messages not shown` : [];
    const label = escaped(`${line.act} ${gist(line.content, 60)}`.trim());
    return `${alias(line.sender)}->>${alias(line.receiver)}: ${label}`;
  });
  const participants = [...aliases].map(
    ([name, short]) => `participant ${short} as ${escaped(name)}`,
  );
  return `${["sequenceDiagram", ...participants, ...statements].join("\n    ")}\n`;
}
