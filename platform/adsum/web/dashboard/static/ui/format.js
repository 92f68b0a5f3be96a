// Numbers and times, in the reader's own spelling.

const formats = new Map();

function format(style, digits) {
  const key = style + digits;
  if (!formats.has(key)) {
    formats.set(key, new Intl.NumberFormat(undefined, { style, maximumFractionDigits: digits }));
  }
  return formats.get(key);
}

export function number(value, digits = 0) {
  return format("decimal", digits).format(value);
}

export function percent(share, digits = 0) {
  return format("percent", digits).format(share);
}

/** The time of day, with the date unless it is today. */
export function time(moment) {
  const date = new Date(moment);
  const today = date.toDateString() === new Date().toDateString();
  const options = today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
  return date.toLocaleString(undefined, options);
}

export function count(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function json(value) {
  return JSON.stringify(value, null, 2);
}

export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}
