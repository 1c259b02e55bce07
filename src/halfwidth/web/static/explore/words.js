// Settings and predictions as text.

import { chance, dateText, estimate, plain, withUnit } from "../shell/kit.js";

/** What stands for the chance that a run works, where a target's name would. */
export const WORKS = { name: null, label: "Chance that the run works", unit: "", is_pass_fail: true };

export const titleOf = ({ label, unit }) => (unit ? `${label} (${unit})` : label);

/** What an axis of this target shows. */
export const quantityOf = (output) =>
  (output.is_pass_fail && output !== WORKS ? `Chance that ${output.label} passes` : titleOf(output));

/** A date comes as ISO text in UTC, and lies on a slider as seconds. */
export function codeOf(input, value) {
  if (input.kind !== "date") return value;
  return Date.parse(/T[^Z+-]*$/.test(value) ? `${value}Z` : value) / 1000;
}

export const valueOf = (input, code) => (input.kind === "date" ? new Date(1000 * code).toISOString().slice(0, 19) : code);

/** A value far from 0 needs more digits to show a step of its slider. */
export function digitsOf(input) {
  if (!input.step || input.is_log) return 6;
  const size = Math.max(Math.abs(input.least), Math.abs(input.most));
  return Math.min(Math.max(Math.ceil(Math.log10(size / input.step + 1)) + 1, 6), 15);
}

export const codeText = (input, code) =>
  (input.kind === "date" ? dateText(code) : withUnit(plain(code, digitsOf(input)), input.unit));

export function rangeText(input) {
  if (input.low === null) return "The range of the data is not known.";
  if (input.low === input.high) return `Always ${codeText(input, input.low)} in the data`;
  if (input.kind === "date") return `Data: ${dateText(input.low)} to ${dateText(input.high)}`;
  const digits = input.is_whole ? 15 : digitsOf(input) - 2;
  return `Data: ${plain(input.low, digits)} to ${withUnit(plain(input.high, digits), input.unit)}`;
}

/** The `value` and the `interval` of one prediction. That of a pass or a fail is a chance. */
export function stated(output, { mean, lower, upper }, { unit = output.unit } = {}) {
  if (!output.is_pass_fail || mean === null) return estimate(mean, lower, upper, unit);
  return { value: chance(mean), interval: output === WORKS ? "" : `${chance(lower)} to ${chance(upper)}` };
}

/** A target's means and bounds, among predictions for many settings. */
export const bandOf = (predictions, output) =>
  (output === WORKS ? { mean: predictions.works, lower: predictions.works, upper: predictions.works } : predictions.targets[output.name]);

export const at = (band, k) => ({ mean: band.mean[k], lower: band.lower[k], upper: band.upper[k] });

export function specText(output, spec) {
  if (typeof spec === "boolean") return "meeting its spec";
  const [low, high] = spec.map((end) => (end === null ? null : plain(end, 12)));
  const text = high === null ? `at least ${low}` : low === null ? `at most ${high}` : `${low} to ${high}`;
  return withUnit(text, output.unit);
}

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
