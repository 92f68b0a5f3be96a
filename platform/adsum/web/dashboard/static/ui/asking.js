// Asks agents, under the name of whoever is signed in.

import { jsonBody } from "./files.js";
import { AskError, lines, query, request } from "./http.js";
import { pause, whileVisible } from "./timing.js";

export { AskError };

const RETRY = 2;
const FINAL = new Set(["refuse", "not-understood"]);

/** Each answer to a question, as `{ act, content }`. Aborting `signal` sends `cancel`. */
export async function* answers(agent, action, fields, options = {}) {
  const { signal, timeout, act, onProgress, reviver } = options;
  const path = `/api/agents/${encodeURIComponent(agent)}/${encodeURIComponent(action)}`;
  const response = await request(path + query({ timeout, act }), {
    method: "POST",
    headers: { Accept: "application/x-ndjson" },
    body: await jsonBody(fields ?? {}, { signal, onProgress }),
    signal,
  });
  for await (const answer of lines(response, reviver)) {
    if ("code" in answer) throw new AskError(answer);
    yield answer;
  }
}

/** The result of an action. A `File` or `Blob` among the fields is sent as bytes. */
export async function ask(agent, action, fields, options = {}) {
  for await (const { act, content } of answers(agent, action, fields, options)) {
    if (act !== "agree") return content;
    if (content) options.onProgress?.(content);
  }
  throw new AskError({ code: "unreachable", text: "The link broke; the outcome is unknown." });
}

/**
 * Call `onUpdate` with each update. After a break, or when a hidden tab comes back, the
 * subscription is made again, and `onOpen` is called before its first update.
 */
export function subscribe(agent, action, fields, onUpdate, options = {}) {
  const { signal, onOpen, onError = reportError } = options;
  const ended = new AbortController();
  async function follow(visible) {
    let first = true;
    for await (const answer of answers(agent, action, fields, {
      signal: visible,
      act: "subscribe",
    })) {
      if (first) onOpen?.();
      first = false;
      if (answer.act !== "agree") onUpdate(answer.content);
    }
  }
  whileVisible(
    async (visible) => {
      let told;
      while (!visible.aborted) {
        try {
          await follow(visible);
        } catch (error) {
          if (visible.aborted) return;
          if (error.code !== "unreachable" && error.message !== told) onError(error);
          told = error.message;
          if (FINAL.has(error.act) || !(error instanceof AskError)) return ended.abort();
          await pause(RETRY, visible);
          continue;
        }
        ended.abort();
      }
    },
    AbortSignal.any([ended.signal, signal ?? ended.signal]),
  );
  return () => ended.abort();
}
