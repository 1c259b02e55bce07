// One target against one input. It is drawn by uPlot, which keeps up with a slider.

import { uPlot } from "../../lib/uplot.js";
import { colours, onBeforeUnmount, onMounted, percent, ref, watch } from "../shell/kit.js";
import { decadeTicks, fromSlider, onAxis, tickText, toSlider } from "./scales.js";
import { bandOf, quantityOf } from "./words.js";

// In pixels. explore.css lines the slider up with the first two.
const LEFT = 44, RIGHT = 10, FOOT = 22;
const AXIS = {
  font: "11px Roboto, system-ui, sans-serif", stroke: "#566070", gap: 2,
  grid: { stroke: "#edf0f4", width: 1 }, ticks: { stroke: "#c3cad4", width: 1, size: 4 },
};
const OUTSIDE_BAND = "rgba(209, 88, 10, 0.11)", DATA = "rgba(107, 114, 128, 0.3)";
const HISTOGRAM_SHARE = 0.13; // of the chart's height
// A mode of uPlot's join, in which a gap of one series takes in the places that only others have.
const GAPS_EXPAND = 2;

const line = (more) => ({ points: { show: false }, width: 0, pxAlign: 0, ...more });
const SERIES = [
  {},
  line({ stroke: colours.blue }), line({ stroke: colours.blue }), line({ stroke: colours.blue, width: 2 }),
  line({ stroke: colours.orange }), line({ stroke: colours.orange }), line({ stroke: colours.orange, width: 1.5, dash: [4, 3] }),
  line({ stroke: colours.green, width: 1.5, dash: [6, 3] }), line({ stroke: colours.green, width: 1.5, dash: [6, 3] }),
  line({ stroke: colours.ink, points: { show: true, size: 9, width: 2, fill: "#ffffff" } }),
];

/** The data of each of those series. A stretch of a curve is inside the data if both its ends are. */
function columnsOf({ input, output, curve, axis, spec, code }) {
  const { mean, lower, upper } = bandOf(curve.predictions, output), inside = curve.predictions.in_domain;
  const parts = [[upper, Infinity], [lower, -Infinity], [mean, NaN]].map(
    ([values, absent]) => values.map((value, k) => (mean[k] === null ? null : onAxis(axis, value, absent))));
  const isInside = (k) => inside[k] !== false, bordersOutside = (k) => ![k - 1, k, k + 1].every(isInside);
  const only = (isKept) => parts.map((values) => values.map((value, k) => (isKept(k) ? value : null)));
  const limits = (Array.isArray(spec) ? spec : [null, null]).map((end) => Array(2).fill(onAxis(axis, end)));
  const here = parts[2][curve.values.indexOf(code)] ?? null;
  return [
    [curve.values.map((value) => toSlider(input, value)), ...only(isInside), ...only(bordersOutside)],
    [[toSlider(input, input.least), toSlider(input, input.most)], ...limits],
    [[toSlider(input, code)], [here]],
  ];
}

function histogramOf(input) {
  const [low, high] = [toSlider(input, input.low), toSlider(input, input.high)], counts = input.histogram;
  const tallest = Math.max(...counts), heights = counts.map((count) => count && 0.15 + (0.85 * count) / tallest);
  return [[...counts.map((_, k) => low + ((high - low) * k) / counts.length), high], [...heights, heights.at(-1)]];
}

function shortDate(seconds, { least, most }) {
  const days = (most - least) / 86_400;
  const parts = days > 180 ? { month: "short", year: "numeric" } : days > 3 ? { day: "numeric", month: "short" } : { weekday: "short", hour: "2-digit", minute: "2-digit" };
  return new Date(1000 * seconds).toLocaleString("en-GB", { ...parts, timeZone: "UTC" });
}

function optionsOf(props, width) {
  const { input, output, isLast } = props, isDate = input.kind === "date";
  const across = { ...AXIS, size: isLast ? FOOT : 0, space: isDate ? 66 : 38, ticks: { ...AXIS.ticks, show: isLast } };
  const text = (place) => (isDate ? shortDate(place, input) : tickText(input.is_log ? 10 ** place : place));
  across.values = (_, places) => places.map((place) => (isLast ? text(place) : null));
  if (input.is_log) across.splits = (plot, _, low, high) => decadeTicks(low, high, Math.floor((plot.width - LEFT) / 48));
  if (input.is_whole && !input.is_log) across.incrs = Array.from({ length: 45 }, (_, k) => [1, 2, 5][k % 3] * 10 ** Math.floor(k / 3));
  const upText = (place) => (output.is_pass_fail ? percent(place) : tickText(props.axis.isLog ? 10 ** place : place));
  const up = { ...AXIS, size: LEFT, space: 20, values: (_, places) => places.map(upText) };
  if (props.axis.isLog) up.splits = (_, __, low, high) => decadeTicks(low, high, 4);
  if (output.is_pass_fail) up.splits = [0, 0.5, 1];
  const bars = line({ scale: "data", fill: DATA, paths: uPlot.paths.stepped({ align: 1 }) });
  return {
    width,
    height: props.height + (isLast ? FOOT : 0),
    padding: [6, RIGHT, isLast ? 0 : 6, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    tzDate: (seconds) => uPlot.tzDate(new Date(1000 * seconds), "UTC"),
    scales: {
      x: { time: isDate, range: () => [toSlider(input, input.least), toSlider(input, input.most)] },
      y: { range: () => [props.axis.low, props.axis.high] },
      data: { range: [0, 1 / HISTOGRAM_SHARE] },
    },
    axes: [across, up],
    series: hasHistogram(props) ? [...SERIES, bars] : SERIES,
    bands: [{ series: [1, 2], fill: colours.band }, { series: [4, 5], fill: OUTSIDE_BAND }],
  };
}

const hasHistogram = ({ input, isLast }) => isLast && input.histogram !== null;

export const Curve = {
  props: {
    input: Object, output: Object, curve: Object, axis: Object, spec: [Array, Boolean],
    /** The setting of the input, at which the curve was worked out. */
    code: Number,
    height: Number,
    /** The last of a stack shows the input's values, and where the data lie. */
    isLast: Boolean,
  },
  emits: ["pick", "point"],
  setup(props, { emit }) {
    const frame = ref(null);
    let plot = null, width = 0;

    function data() {
      const tables = [...columnsOf(props), ...(hasHistogram(props) ? [histogramOf(props.input)] : [])];
      return uPlot.join(tables, tables.map((columns) => columns.map(() => GAPS_EXPAND)));
    }

    /** The position of the curve's point that is nearest to the pointer. */
    function nearest(event) {
      const place = plot.posToVal(event.offsetX, "x");
      const distances = props.curve.values.map((value) => Math.abs(toSlider(props.input, value) - place));
      return distances.indexOf(Math.min(...distances));
    }

    function create() {
      if (!width) return;
      plot?.destroy();
      plot = frame.value.plot = new uPlot(optionsOf(props, width), data(), frame.value);
      plot.over.onclick = (event) => emit("pick", fromSlider(props.input, plot.posToVal(event.offsetX, "x")));
      plot.over.onpointermove = (event) => emit("point", nearest(event));
      plot.over.onpointerleave = () => emit("point", null);
    }

    const observer = new ResizeObserver(([{ target }]) => {
      if (!target.clientWidth || target.clientWidth === width) return;
      width = target.clientWidth;
      create();
    });
    onMounted(() => observer.observe(frame.value));
    onBeforeUnmount(() => {
      observer.disconnect();
      plot?.destroy();
    });
    watch([() => props.input, () => props.height, () => props.isLast, () => props.axis.isLog], create, { flush: "post" });
    watch(() => props.curve, () => plot?.setData(data()), { flush: "post" });
    return { frame, quantityOf, FOOT };
  },
  template: `
    <div ref="frame" class="ex-curve" role="img" :aria-label="quantityOf(output) + ' against ' + input.label"
      :style="{ height: height + (isLast ? FOOT : 0) + 'px' }"></div>`,
};
