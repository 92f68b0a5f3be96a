// Requests to the platform, under this tab's token.

import { forget, storedToken } from "/sign-in/session.js";

/** Why a request did not succeed. `act` is refuse, failure, not-understood or no-reply, if any. */
export class AskError extends Error {
  constructor({ text, code, act, agent }) {
    super(text || code);
    Object.assign(this, { name: "AskError", code, act, agent });
  }
}

function unreachable(error) {
  if (error.name === "AbortError") return error;
  dispatchEvent(new CustomEvent("reachable", { detail: false }));
  return new AskError({ code: "unreachable", text: "The platform cannot be reached." });
}

export async function request(path, { headers, ...options } = {}) {
  const signed = { ...headers, Authorization: `Bearer ${storedToken()}` };
  const response = await fetch(path, { ...options, headers: signed }).catch((error) => {
    throw unreachable(error);
  });
  dispatchEvent(new CustomEvent("reachable", { detail: true }));
  if (response.ok) return response;
  if (response.status === 401) {
    forget();
    location.replace("/sign-in");
  }
  const fallback = { code: "http", text: `${response.status} ${response.statusText}` };
  throw new AskError(await response.json().catch(() => fallback));
}

export async function get(path, signal) {
  return (await request(path, { signal })).json();
}

/** A reviver that keeps every digit of a long integer, for JSON that is written out again. */
export function exactly(_, value, context) {
  const long = !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source);
  return long ? JSON.rawJSON(context.source) : value;
}

/** What one of the operator's views shows. Unlike an ask, this leaves no trace in the sniffer. */
export function look(what, parameters, signal) {
  return get(`/api/dashboard/${what}${query(parameters)}`, signal);
}

/** The values of a response in JSON Lines: an array for each piece that arrives. */
export async function* batches(response, reviver) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (;;) {
      const { done, value } = await reader.read().catch((error) => {
        throw unreachable(error);
      });
      if (done) return;
      const lines = value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      if (lines.length) yield lines.map((line) => JSON.parse(line, reviver));
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

export async function* lines(response, reviver) {
  for await (const batch of batches(response, reviver)) yield* batch;
}

/** A query string, without the parameters that are empty. An array repeats its parameter. */
export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((one) => one || one === 0)
      .map((one) => [name, one]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}
