// Files on their way to an agent, and to the reader's disk.

import { h } from "./dom.js";
import { AskError } from "./http.js";

const LARGEST = 2 ** 30;
const PIECE = 3 * 2 ** 21; // a multiple of 3, so that the pieces' Base64 can be joined

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Fields as JSON, with each `Blob` in Base64. No string ever holds a whole file. */
export async function jsonBody(fields, { signal, onProgress }) {
  const blobs = [];
  const mark = `file-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  const text = JSON.stringify(fields, (_, value) => {
    if (!(value instanceof Blob)) return value;
    blobs.push(value);
    return mark;
  });
  if (!blobs.length) return text;
  const total = blobs.reduce((sum, blob) => sum + blob.size, 0);
  if (total > LARGEST) {
    throw new AskError({ code: "too-large", text: "A request can carry up to 1 GiB of files." });
  }
  const [first, ...after] = text.split(mark);
  const parts = [first];
  let done = 0;
  for (const [index, blob] of blobs.entries()) {
    for (let start = 0; start < blob.size; start += PIECE) {
      signal?.throwIfAborted();
      onProgress?.({ done, total, note: "reading the file" });
      const piece = blob.slice(start, start + PIECE);
      parts.push(new Blob([await base64(piece)]));
      done += piece.size;
    }
    parts.push(after[index]);
  }
  onProgress?.({ done: 0, total: null, note: "sending the file" });
  return new Blob(parts);
}

/** A place to drop or choose a file. */
export function filePicker(label, onFile, { accept, hint = "or click to choose one" } = {}) {
  const caption = h("span.muted", hint);
  function take(file) {
    if (!file) return;
    caption.textContent = file.name;
    onFile(file);
  }
  const input = h("input.unseen", { type: "file", accept, "aria-label": label });
  input.addEventListener("change", () => {
    take(input.files[0]);
    input.value = "";
  });
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  };
  const events = { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) };
  const zone = h("label.drop", events, input, h("strong", label), caption);
  return zone;
}

/** Save text, bytes or a `Blob` as a file. */
export function download(name, data, type = "application/octet-stream") {
  const href = URL.createObjectURL(new Blob([data], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
