import { ask, button, filePicker, fill, h, subscribe } from "/static/adsum.js";

export default function ({ root, signal }) {
  const [result, progress, total] = ["result", "progress", "total"].map((id) => h("p", { id }));
  const job = new AbortController();
  const onProgress = ({ note }) => fill(progress, note);
  async function weigh(file) {
    fill(result, await ask("workshop", "digest", { data: file }, { signal }));
  }
  root.append(
    filePicker("Drop a file", weigh),
    button("Start", () => ask("workshop", "toil", {}, { signal: job.signal, onProgress })),
    button("Stop", () => job.abort()),
    h("a", { href: "javascript:alert(1)", id: "link" }, "<b>link</b>"),
    result,
    progress,
    total,
  );
  subscribe("till", "total", {}, (value) => fill(total, value), { signal });
}
