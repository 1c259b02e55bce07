// Plotly's figure for a contour of two inputs, or of three parts of a mixture.

import { chance, colours, percent } from "../shell/kit.js";
import { decadeTicks, tickText, toSlider } from "./scales.js";
import { at, bandOf, codeText, quantityOf, stated, titleOf, valueOf, WORKS } from "./words.js";

/** What stands for the chance of meeting the specs, where a target would. */
export const MEETS = { name: null, label: "Chance of meeting the specs", unit: "", is_pass_fail: true };

const HEIGHT_OF_A_TRIANGLE = Math.sqrt(3) / 2;
const SCALE = [[0, "#f7fbff"], [0.5, "#c3dcf0"], [1, "#74abd6"]];
const MEETING = "rgba(96, 200, 90, 0.45)", OUTSIDE = "rgba(244, 241, 237, 0.86)";

const isChance = (output) => output === MEETS || output === WORKS;
const valuesOf = (predictions, output) => (output === MEETS ? predictions.chance : bandOf(predictions, output).mean);
export const headingOf = (output) => (isChance(output) ? output.label : quantityOf(output));

function hoverTexts({ settings, predictions }, inputs, outputs) {
  return predictions.in_domain.map((isInside, k) => [
    ...inputs.map((input, j) => `${input.label}: ${codeText(input, settings[j][k])}`),
    ...outputs.map((output) => {
      const { value, interval } = stated(output, at(bandOf(predictions, output), k));
      return `${output.label}: ${value}${interval && ` (${interval})`}`;
    }),
    ...(predictions.chance ? [`${MEETS.label}: ${chance(predictions.chance[k])}`] : []),
    ...(isInside === false ? ["Outside the data"] : []),
  ].join("\n"));
}

/** The colours, the region that meets the specs, and a veil over what is outside the data. */
function layers(found, grid, { inputs, outputs, shown, confidence }) {
  const { cells, predictions } = found, values = valuesOf(predictions, shown);
  const onGrid = (each) => cells.map((line) => line.map((k) => (k < 0 ? null : each[k])));
  const trusted = values.filter((value, k) => value !== null && predictions.in_domain[k] !== false);
  const ends = shown.is_pass_fail ? [0, 1] : [Math.min(...trusted), Math.max(...trusted)];
  const region = (name, each, least, fillcolor, line) => ({
    ...grid, name, type: "contour", z: onGrid(each), hoverinfo: "skip", fillcolor, line,
    // A constraint shades where it is broken.
    contours: { type: "constraint", operation: "<", value: least },
  });
  const outside = predictions.in_domain.map((own) => Number(own === false));
  const hasRegion = predictions.chance?.some((own) => own >= confidence);
  return [
    {
      ...grid, name: headingOf(shown), type: "contour", z: onGrid(values), customdata: cells, colorscale: SCALE, ncontours: 12,
      ...(ends[0] < ends[1] && { zmin: ends[0], zmax: ends[1], zauto: false }),
      text: onGrid(hoverTexts(found, inputs, outputs)), hovertemplate: "%{text}<extra></extra>", hoverongaps: false,
      line: { color: "rgba(27, 35, 48, 0.25)", width: 0.6 }, showscale: false,
      contours: { showlabels: true, labelfont: { size: 11, color: colours.ink }, labelformat: shown.is_pass_fail ? ".0%" : "" },
    },
    ...(hasRegion ? [region("Meets the specs", predictions.chance.map((own) => own ?? 0), confidence, MEETING, { color: colours.green, width: 2.5 })] : []),
    ...(outside.includes(1) ? [region("Outside the data", outside, 0.5, OUTSIDE, { color: colours.orange, width: 1.5, dash: "dot", smoothing: 1.3 })] : []),
  ];
}

const RUNS = { name: "Runs", mode: "markers", hoverinfo: "skip", marker: { size: 4, color: "rgba(27, 35, 48, 0.45)" } };
const HERE = { name: "The setting", mode: "markers", hoverinfo: "skip", cliponaxis: false, marker: { size: 13, color: "#ffffff", line: { color: colours.ink, width: 3 } } };

function rectangle(found, view) {
  const { inputs, codes } = view;
  const along = (j, values) => values.map((code) => (inputs[j].kind === "date" ? valueOf(inputs[j], code) : toSlider(inputs[j], code)));
  const grid = { x: along(0, found.x), y: along(1, found.y) };

  function axis(input, places) {
    const range = [places[0], places.at(-1)], ticks = input.is_log ? decadeTicks(...range, 7) : null;
    const decades = ticks && { tickvals: ticks, ticktext: ticks.map((own) => tickText(10 ** own)) };
    const steps = input.is_whole && range[1] - range[0] < 8 ? { dtick: 1 } : {};
    return { title: { text: titleOf(input) }, range, showgrid: false, fixedrange: true, ...(decades ?? steps) };
  }

  const here = { ...HERE, cliponaxis: true, x: along(0, [codes[0]]), y: along(1, [codes[1]]) };
  return {
    data: [...layers(found, grid, view), { ...RUNS, x: along(0, found.runs[0]), y: along(1, found.runs[1]) }, here],
    layout: { showlegend: false, xaxis: axis(inputs[0], grid.x), yaxis: axis(inputs[1], grid.y) },
  };
}

/** Plotly has no ternary contour, so a plain one lies under its ternary axes, with the corners masked. */
function triangle(found, view) {
  const { inputs, codes } = view, top = HEIGHT_OF_A_TRIANGLE;
  // The grid stops short of the top, where the edge of the mask would let a line of it through.
  const grid = { x: found.x, y: found.y.map((share) => Math.min(share, 0.995) * top) };
  const total = found.settings.reduce((sum, values) => sum + values[0], 0);
  const mask = {
    x: [0, 0.5, 1, 1.01, 1.01, -0.01, -0.01, 0], y: [0, top, 0, 0, 1, 1, 0, 0],
    mode: "none", fill: "toself", fillcolor: "#ffffff", hoverinfo: "skip",
  };
  const parts = ([a, b, c]) => ({ type: "scatterternary", a, b, c });
  const side = (j) => ({
    title: { text: (j ? "\n" : "") + titleOf(inputs[j]), font: { size: 12, color: colours.ink } }, min: found.floors[j], nticks: 6,
    linecolor: "#8b95a3", gridcolor: "rgba(27, 35, 48, 0.1)", ticks: "outside", ticklen: 4, tickangle: 0,
  });
  const hidden = { visible: false, fixedrange: true, constrain: "domain" };
  return {
    data: [...layers(found, grid, view), mask, { ...RUNS, ...parts(found.runs) }, { ...HERE, ...parts(codes.map((code) => [code])) }],
    layout: {
      showlegend: false,
      margin: { l: 44, r: 44, t: 40, b: 56 },
      xaxis: { ...hidden, range: [0, 1] },
      yaxis: { ...hidden, range: [0, top], scaleanchor: "x" },
      ternary: { sum: total, bgcolor: "rgba(0, 0, 0, 0)", aaxis: side(0), baxis: side(1), caxis: side(2) },
    },
  };
}

/**
 * `view` has the `inputs` of the axes and their `codes` at the setting, the model's `outputs`, the
 * one that is `shown` in colour, and the `confidence` with which the region meets the specs.
 */
export const figureOf = (found, view) => (view.inputs.length === 3 ? triangle : rectangle)(found, view);

/** What the picture shows of the specs, as a sentence. */
export function regionText({ predictions, likeliest }, confidence) {
  if (!predictions.chance) return null;
  if (likeliest === null) return "All of this picture is outside the data.";
  const best = predictions.chance[likeliest];
  if (best >= confidence) return `The green region meets the specs with a chance of ${percent(confidence)} or more.`;
  return `Inside the data, nothing here meets the specs with a chance of ${percent(confidence)}. The best chance is ${chance(best)}.`;
}
