// Names, units and values as these screens show them.

import { nameAndUnit, plain, withUnit } from "../shell/kit.js";
import { asksSomething, question } from "./question.js";

export const CHANCE = "p_spec";

/** A formula such as 2*(a + b) ends in brackets too, and they hold no unit. */
function partsOf(name) {
  const { form, known } = question;
  if (name === CHANCE) return { name: "Chance of meeting the specs", unit: "" };
  const { name: stem, unit } = nameAndUnit(name);
  const isFormula = /[-+*/^]$/.test(stem) && !form?.inputs.some((own) => own.name === name);
  return isFormula ? { name, unit: "" } : { name: stem, unit: unit || (known?.units[name] ?? "") };
}

export const stemOf = (name) => partsOf(name).name;
export const unitOf = (name) => partsOf(name).unit;
/** A long unit would crowd a box out, and stands in the heading instead. */
export const shortUnitOf = (name) => (unitOf(name).length <= 8 ? unitOf(name) : "");
export const headingOf = (name) => (unitOf(name) ? `${stemOf(name)} (${unitOf(name)})` : stemOf(name));

const LONGEST_AXIS = 40; // chosen by eye: the characters that fit beside a chart

/** A long title of an axis loses the end of its name, and keeps its unit. */
export function axisText(heading) {
  if (heading.length <= LONGEST_AXIS) return heading;
  const { name, unit } = nameAndUnit(heading), end = unit ? ` (${unit})` : "";
  return `${name.slice(0, Math.max(LONGEST_AXIS - end.length, 12)).trim()}…${end}`;
}

/** A setting with all the digits that it was chosen with. */
export function settingText(value) {
  if (value === null || value === undefined) return "–";
  return typeof value === "number" ? plain(value, 10) : String(value).replace(/^(\d{4}-\d\d-\d\d)T00:00:00.*/, "$1");
}

/** Such as "age 28 d, solvent water". */
export const conditionsText = (at) =>
  Object.entries(at).map(([name, value]) => `${stemOf(name)} ${withUnit(settingText(value), shortUnitOf(name))}`).join(", ");

/** What is wanted of a row of a comparison, such as "at least 40, as high as possible". */
export function wantedOf(what, at = {}) {
  const isThere = (aim) => conditionsText(aim.at) === conditionsText(at);
  const aim = question.form?.aims.find((own) => own.what === what && isThere(own));
  if (!aim) return "";
  const amount = (value) => withUnit(plain(value), shortUnitOf(what));
  const { low, high } = aim;
  const directions = { maximize: "as high as possible", minimize: "as low as possible", match: `near ${amount(aim.value)}` };
  const limits = low !== null && high !== null
    ? [`${plain(low)} to ${amount(high)}`]
    : [low !== null && `at least ${amount(low)}`, high !== null && `at most ${amount(high)}`];
  const outcome = aim.passes !== null && (aim.passes ? "must pass" : "must fail");
  return [...limits, outcome, directions[aim.direction]].filter(Boolean).join(", ");
}

/** A term of a plan as a person writes it: "temp (°C)^2 * time" is "temp² × time". */
export function termText(term) {
  const longestFirst = inputNames().toSorted((a, b) => b.length - a.length);
  const stems = longestFirst.map(stemOf), isDistinct = new Set(stems).size === stems.length;
  const short = isDistinct ? longestFirst.reduce((text, name, k) => text.replaceAll(name, () => stems[k]), term) : term;
  return short.replaceAll(" * ", " × ").replace(/\^2(?= |$)/g, "²").replace(/\^3(?= |$)/g, "³");
}

/** The whole goal in one line. */
export const goalText = () => question.form.aims.filter(asksSomething).map(({ what, at }) =>
  `${[stemOf(what), conditionsText(at)].filter(Boolean).join(" at ")}: ${wantedOf(what, at)}.`).join(" ");

export const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;

/** A name as a formula takes it. */
export const spelt = (name) => question.spellings[name] ?? `\`${name}\``;

const knownInput = (name) => question.known.inputs.find((own) => own.name === name);
const isNumber = (text) => text.trim() !== "" && Number.isFinite(Number(text));

/** The values of an input that is a category, or null if it is a number. */
export function categoriesOf(name) {
  const known = knownInput(name), row = question.form.inputs.find((own) => own.name === name);
  const typed = { choices: row?.choices, fixed: row?.value ? [row.value] : [] }[row?.way] ?? [];
  if (known) return ["text", "molecule"].includes(known.kind) ? [...new Set([...known.categories, ...typed])] : null;
  return typed.every(isNumber) ? null : typed;
}

export const inputNames = () => question.form.inputs.map((own) => own.name).filter(Boolean);
export const numberNames = () => inputNames().filter((name) => !categoriesOf(name) && knownInput(name)?.kind !== "date");
export const asOptions = (names) => names.map((name) => ({ label: headingOf(name), value: name }));
