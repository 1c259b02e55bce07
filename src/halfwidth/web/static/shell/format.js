// Numbers as text.

const isNumber = (value) => typeof value === "number" && Number.isFinite(value);

/** A number as a person would type it. */
export function plain(value, digits = 6) {
  if (!isNumber(value)) return "–";
  const rounded = Number(value.toPrecision(digits));
  // More than three zeros after the point are hard to count.
  return rounded !== 0 && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

/** A prediction, with the digits that the `width` of its interval supports. */
export function measured(value, width) {
  if (!isNumber(value)) return "unbounded";
  const decimals = width > 0 ? 1 - Math.floor(Math.log10(width / 4)) : NaN;
  if (!(Math.abs(decimals) <= 8)) return plain(value);
  const rounded = Math.round(value * 10 ** decimals) / 10 ** decimals;
  // Adding 0 turns -0 into 0.
  return (rounded + 0).toFixed(Math.max(decimals, 0));
}

export function withUnit(text, unit) {
  if (!unit) return String(text);
  return unit === "%" ? `${text}%` : `${text} ${unit}`;
}

const widthOf = (lower, upper) => (isNumber(lower) && isNumber(upper) ? upper - lower : NaN);

export function interval(lower, upper, unit) {
  const width = widthOf(lower, upper), text = `${measured(lower, width)} to ${measured(upper, width)}`;
  return isNumber(upper) ? withUnit(text, unit) : text;
}

export function estimate(mean, lower, upper, unit) {
  if (!isNumber(mean)) return { value: "no prediction", interval: "" };
  return { value: withUnit(measured(mean, widthOf(lower, upper)), unit), interval: interval(lower, upper, unit) };
}

/** A level as typed: 0.9 is 90%, and 0.995 is not rounded to 100%. */
export const percent = (level, digits = 6) => (isNumber(level) ? `${plain(100 * level, digits)}%` : "–");

/** No model can show that anything is certain. */
export function chance(value) {
  if (!isNumber(value)) return "not known";
  if (value < 0.001) return "under 0.1%";
  return value > 0.999 ? "over 99.9%" : `${(100 * value).toFixed(1)}%`;
}

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** A heading's unit is what stands in its last brackets: "Strength (MPa)" or "k [W/(m K)]". */
export function nameAndUnit(heading) {
  const found = /^(.*?\S)\s*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^[\]]+)\])\s*$/s.exec(heading);
  return found ? { name: found[1], unit: (found[2] ?? found[3]).trim() } : { name: heading, unit: "" };
}

/** Dates are held as seconds in UTC, as the model holds them. */
export const dateText = (seconds) => new Date(1000 * seconds).toISOString().slice(0, 16).replace("T", " ").replace(" 00:00", "");

/** The number that was typed, with a decimal point or comma, or NaN. "1,000" could be either. */
export function parsed(text) {
  const tidy = text.trim().replace("−", "-");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(tidy)) return NaN;
  return /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(tidy) ? Number(tidy.replace(",", ".")) : NaN;
}
