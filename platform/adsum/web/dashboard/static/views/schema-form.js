// A form made from a JSON Schema. Each control reads as `undefined` while it is empty.

import { h } from "../ui/dom.js";
import { exactly } from "../ui/http.js";
import { field } from "../ui/widgets.js";
import { fieldsOf, isBytes, prose, resolved, typeName } from "./schema.js";

const DEEPEST = 2;
const SCALARS = ["string", "integer", "number"];

export function jsonIn(name, text) {
  try {
    return text.trim() ? JSON.parse(text, exactly) : undefined;
  } catch (error) {
    throw new Error(`${name} is not JSON: ${error.message}`);
  }
}

/** What is not a number goes as text, and the agent says what is wrong with it. */
function scalar(type, text) {
  const numeric = type !== "string" && /^\s*-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?\s*$/i.test(text);
  return numeric ? JSON.parse(text, exactly) : text;
}

function chooser(values, { required, schema }) {
  const usual = required || (schema.default ?? null) === null ? "" : `default: ${schema.default}`;
  const options = [usual, ...values].map((value) => h("option", String(value)));
  const input = h("select", options);
  return { input, read: () => values[input.selectedIndex - 1] };
}

function control(one, root) {
  const { name, schema } = one;
  const usual = schema.default ?? "";
  const placeholder = typeof usual === "string" ? usual : JSON.stringify(usual);
  if (schema.enum || "const" in schema) return chooser(schema.enum ?? [schema.const], one);
  if (schema.type === "boolean") return chooser([true, false], one);
  if (isBytes(schema)) {
    const input = h("input", { type: "file" });
    return { input, read: () => input.files[0] };
  }
  if (SCALARS.includes(schema.type)) {
    const input =
      schema.type === "string"
        ? h("textarea.line", { rows: 1, placeholder })
        : h("input", { placeholder });
    return { input, read: () => (input.value ? scalar(schema.type, input.value) : undefined) };
  }
  const item = schema.type === "array" && resolved(schema.items ?? {}, root);
  const input = h("textarea.mono", { rows: 2, spellcheck: "false" });
  if (SCALARS.includes(item.type) && !isBytes(item)) {
    const lines = () => input.value.split("\n").filter((line) => line.trim());
    const read = () =>
      lines().length ? lines().map((line) => scalar(item.type, line)) : undefined;
    return { input, read, how: "one on each line" };
  }
  const choices = (schema.anyOf ?? []).map((choice) => resolved(choice, root));
  const takesText = choices.some((choice) => choice.type === "string" && !isBytes(choice));
  const picker =
    choices.some(isBytes) && h("input", { type: "file", "aria-label": `${name} as a file` });
  function read() {
    const [file] = picker?.files ?? [];
    if (file) return takesText ? { "@bytes": file } : file;
    return takesText && /^\s*[^\s[{"\d-]/.test(input.value)
      ? input.value
      : jsonIn(name, input.value);
  }
  return { input, picker, read, how: picker ? "a file, or JSON" : "as JSON" };
}

function part(one, root, depth) {
  if (one.schema.properties && depth < DEEPEST) {
    const { element, read } = group(one.schema, root, depth + 1);
    const title = h(
      "summary",
      h("strong", one.name),
      " ",
      h("span.muted", one.required ? "required" : "optional"),
    );
    return { element: h("details.group", { open: one.required }, title, element), read };
  }
  const { input, picker, read, how } = control(one, root);
  input.ariaLabel = one.name;
  const kind = input.tagName === "SELECT" ? "" : typeName(one.schema, root);
  const hint = [one.required && "required", kind, how, one.note].filter(Boolean).join(" · ");
  return { element: field(one.name, [picker, input], prose(hint)), read };
}

function emptyValue({ required, schema }) {
  if (!required) return undefined;
  return schema.nullable ? null : { string: "", array: [], object: {} }[schema.type];
}

function group(schema, root, depth) {
  const fields = fieldsOf(schema, root);
  const parts = fields.map((one) => part(one, root, depth));
  function read() {
    const values = parts.map((one) => one.read());
    if (depth && values.every((value) => value === undefined)) return undefined;
    const filled = (one, index) => (values[index] === undefined ? emptyValue(one) : values[index]);
    return Object.fromEntries(fields.map((one, index) => [one.name, filled(one, index)]));
  }
  return {
    element: h(
      "div.grid",
      parts.map((one) => one.element),
    ),
    read,
  };
}

/** `{ element, read }`, where `read()` gives the content's fields. */
export function schemaForm(schema) {
  return group(schema, schema, 0);
}
