// The figures of a comparison, as lines that a table or a chart can show either way round.

import { chance, measured, percent, plain } from "../shell/kit.js";
import { CHANCE, conditionsText, headingOf, settingText, stemOf, wantedOf } from "./words.js";

const isKnown = (value) => value !== null && value !== undefined;

function predictedLine({ name, what, at, is_chance }, recipes) {
  const under = conditionsText(at), scale = is_chance ? 100 : 1;
  const of = (recipe) => recipe.predicted[name];
  // The middle interval sets the digits, so that a line's figures all have the same.
  const widths = recipes.filter(of).map((own) => scale * (of(own).upper - of(own).lower)).sort((a, b) => a - b);
  const text = (value) => measured(isKnown(value) ? scale * value : null, widths[widths.length >> 1]);
  return {
    key: name,
    heading: is_chance ? `Chance that ${stemOf(what)} passes (%)` : headingOf(what),
    under: under && `at ${under}`,
    wanted: wantedOf(what, at),
    number: (recipe) => (isKnown(of(recipe)?.mean) ? scale * of(recipe).mean : null),
    ends: (recipe) => [scale * of(recipe).lower, scale * of(recipe).upper],
    cell(recipe) {
      if (!isKnown(of(recipe)?.mean)) return { value: "–" };
      const { mean, lower, upper } = of(recipe), miss = recipe.misses[name];
      return { value: text(mean), interval: `${text(lower)} to ${text(upper)}`, miss: isKnown(miss) && `misses by about ${plain(miss, 2)}` };
    },
  };
}

function chanceLine(key, heading) {
  return {
    key, heading, axis: `${heading} (%)`,
    number: (recipe) => (isKnown(recipe[key]) ? 100 * recipe[key] : null),
    cell: (recipe) => ({ value: isKnown(recipe[key]) ? chance(recipe[key]) : "–" }),
  };
}

function exactLine(part, name, text) {
  return {
    key: name, heading: headingOf(name), wanted: wantedOf(name),
    number: (recipe) => (typeof recipe[part][name] === "number" ? recipe[part][name] : null),
    cell: (recipe) => ({ value: text(recipe[part][name]) }),
  };
}

export const titleOf = (line) => [line.heading, line.under].filter(Boolean).join(" ");

/** With one number of decimals, which is enough for four digits of the largest. */
function computedLine(name, recipes) {
  const values = recipes.map((own) => own.computed[name]).filter(isKnown);
  const most = 3 - Math.floor(Math.log10(Math.max(...values.map(Math.abs))));
  if (!(most <= 8)) return exactLine("computed", name, plain);
  let decimals = Math.max(most, 0);
  while (decimals > 0 && values.every((own) => own.toFixed(decimals).endsWith("0"))) decimals -= 1;
  return exactLine("computed", name, (value) => (isKnown(value) ? value.toFixed(decimals) : "–"));
}

/** Each line has a `key`, a `heading`, and for a recipe its `number` and its `cell`. */
export function linesOf({ settings, computed, predicted, recipes }) {
  const chances = [[CHANCE, "Chance of meeting the specs"], ["p_works", "Chance that the run works"]];
  return {
    outcomes: [
      ...computed.map((name) => computedLine(name, recipes)),
      ...predicted.map((own) => predictedLine(own, recipes)),
      ...chances.filter(([key]) => recipes.some((own) => isKnown(own[key]))).map((own) => chanceLine(...own)),
    ],
    settings: settings.map((name) => exactLine("settings", name, settingText)),
  };
}

/** What the intervals of a comparison mean. */
export function intervalsText({ predicted, level }) {
  const ofNumbers = predicted.some((own) => !own.is_chance) && `Below each prediction is the range that holds ${percent(level)} of measurements.`;
  const ofChances = predicted.some((own) => own.is_chance) && `Below a chance of passing is its own ${percent(level)} interval.`;
  return [ofNumbers, ofChances].filter(Boolean).join(" ");
}

export const FigureCell = {
  props: { cell: Object },
  template: `
    <div class="decide-figure">{{ cell.value }}</div>
    <div v-if="cell.interval" class="hw-quiet">{{ cell.interval }}</div>
    <div v-if="cell.miss" class="hw-quiet">{{ cell.miss }}</div>`,
};

export const LineHeading = {
  props: { line: Object, isBrief: Boolean },
  template: `
    <hw-name :name="line.heading" class="decide-wrapped" />
    <div v-if="line.under" class="hw-quiet">{{ line.under }}</div>
    <div v-if="line.wanted && !isBrief" class="hw-quiet">{{ line.wanted }}</div>`,
};
