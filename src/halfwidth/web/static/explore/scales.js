// Where values lie along a slider or an axis.

import { plain } from "../shell/kit.js";
import { bandOf } from "./words.js";

// Chosen by eye: an axis has this margin, is kept while its curves fill this share of it, and goes
// by decades if its ends are this factor apart.
const MARGIN = 0.1, LEAST_FILLED = 0.55, DECADES_FACTOR = 300;

export const toSlider = (input, code) => (input.is_log ? Number(Math.log10(Math.max(code, input.least)).toFixed(6)) : code);

export function fromSlider(input, place) {
  if (!input.is_log) return Number((Math.round(place / input.step) * input.step).toPrecision(14));
  const value = Number((10 ** place).toPrecision(3));
  return input.is_whole ? Math.round(value) : value;
}

/** The logarithms of at most `count` round values. */
export function decadeTicks(low, high, count) {
  const powers = Array.from({ length: Math.ceil(high) - Math.floor(low) + 1 }, (_, k) => Math.floor(low) + k);
  const factors = high - low < 1.5 ? [1, 2, 5] : [1];
  const ticks = powers.flatMap((power) => factors.map((factor) => power + Math.log10(factor))).filter((own) => low <= own && own <= high);
  return ticks.filter((_, k) => k % Math.ceil(ticks.length / count) === 0);
}

export function tickText(value) {
  const text = plain(value, 10);
  const isExtreme = Math.abs(value) >= 1e6 || Math.abs(value) < 1e-3;
  return text.length > 5 && isExtreme ? Number(text).toExponential().replace("+", "") : text;
}

/**
 * The ends of a target's axis, as logarithms if it `isLog`. All the inputs share it, so that their
 * slopes compare, and it stays as it was `before` if it can, so that a curve is seen to move.
 */
export function axisOf(profile, output, before) {
  if (output.is_pass_fail) return { low: -0.04, high: 1.04, isLog: false };
  const here = bandOf(profile.here, output), spec = profile.specs[output.name];
  const values = [here.mean[0], here.lower[0], here.upper[0], ...(Array.isArray(spec) ? spec : [])];
  for (const { predictions } of profile.curves) {
    const { mean, lower, upper } = bandOf(predictions, output);
    // A band far outside the data would squeeze the part that can be trusted.
    predictions.in_domain.forEach((isInside, k) => isInside !== false && values.push(mean[k], lower[k], upper[k]));
  }
  const known = values.filter((value) => value !== null);
  if (!known.length) return { low: 0, high: 1, isLog: false };
  let least = Math.min(...known), most = Math.max(...known);
  const isLog = least > 0 && most > (before?.isLog ? DECADES_FACTOR / 10 : DECADES_FACTOR) * least;
  if (isLog) [least, most] = [Math.log10(least), Math.log10(most)];
  const fits = before?.isLog === isLog && before.low <= least && most <= before.high;
  if (fits && most - least >= LEAST_FILLED * (before.high - before.low)) return before;
  const margin = MARGIN * (most - least || Math.abs(most) || 1);
  return { low: least - margin, high: most + margin, isLog };
}

/** What lies beyond the axis stays beyond it, where the chart clips it. So does an absent bound. */
export function onAxis({ low, high, isLog }, value, absent = NaN) {
  const place = value === null ? absent : !isLog ? value : value > 0 ? Math.log10(value) : -Infinity;
  const far = 1000 * (high - low);
  return Number.isNaN(place) ? null : Math.min(Math.max(place, low - far), high + far);
}
