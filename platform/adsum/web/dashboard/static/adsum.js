// All that a package's page imports: `import { ask, h } from "/static/adsum.js"`.

export { AskError, ask, subscribe } from "./ui/asking.js";
export { fill, h, svg } from "./ui/dom.js";
export { download, filePicker } from "./ui/files.js";
export { number, percent, time } from "./ui/format.js";
export { every } from "./ui/timing.js";
export {
  badge,
  button,
  card,
  dialog,
  empty,
  field,
  form,
  notice,
  stat,
  table,
  toast,
} from "./ui/widgets.js";
