// Where a campaign stands: the best run so far, and whether more runs may pay.

import { colours, computed, link, percent, plain, withUnit } from "../shell/kit.js";
import { linesOf } from "./figures.js";
import { question, specOf } from "./question.js";
import { RunTable } from "./run-table.js";
import { axisText, CHANCE, headingOf, shortUnitOf, stemOf } from "./words.js";

/** A chance from a few hundred draws cannot show that anything is certain. */
const roughly = (chance) => (chance < 0.01 ? "under 1%" : `${Math.round(100 * Math.min(chance, 0.99))}%`);

const cellOf = ({ lines, best }) => link("data/sheet", { cell: { line: lines[0], column: best.settings[0] } });

function historyChart({ history, match }, hasSpecs, level) {
  const column = (rows, key) => rows.map((own) => own[key]);
  const led = history.filter((own) => own.best !== null), steps = { shape: "hv" };
  const dots = (rows, name, symbol) => ({
    x: column(rows, "run"), y: column(rows, "measured"), name, mode: "markers", marker: { color: colours.ink, size: 7, symbol },
    hovertemplate: "After %{x} runs: %{y:.4g}<extra></extra>",
  });
  const edge = (key, more) => ({
    x: column(led, "run"), y: column(led, key), mode: "lines", line: { ...steps, width: 0 }, hoverinfo: "skip", showlegend: false, ...more,
  });
  const data = [
    edge("lower"),
    edge("upper", { fill: "tonexty", fillcolor: colours.band, name: `${percent(level)} interval`, showlegend: true }),
    {
      x: column(led, "run"), y: column(led, "best"), name: "Best so far", mode: "lines", line: { ...steps, color: colours.blue, width: 2.5 },
      hovertemplate: "Best of %{x} runs: %{y:.4g}<extra></extra>",
    },
    dots(history.filter((own) => own.passed), hasSpecs ? "Met the specs" : "Measured", "circle"),
    dots(history.filter((own) => !own.passed), "Missed a spec", "circle-open"),
  ];
  const aimedAt = { type: "line", xref: "paper", x0: 0, x1: 1, y0: match, y1: match, line: { color: colours.green, dash: "dash" } };
  return {
    data: data.filter((trace) => trace.x.length),
    layout: {
      xaxis: { title: { text: "Runs so far" }, dtick: history.at(-1).run <= 12 ? 1 : undefined }, yaxis: { title: { text: axisText(headingOf(history[0].goal)) } },
      showlegend: true, legend: { traceorder: "reversed" }, shapes: match === null ? [] : [aimedAt],
    },
  };
}

export const Progress = {
  components: { RunTable },
  props: { soFar: Object, level: Number },
  setup(props) {
    const hasSpecs = computed(() => question.form.aims.some((aim) => specOf(aim) !== null));
    const chart = computed(() => historyChart(props.soFar, hasSpecs.value, props.level));

    const leader = computed(() => {
      const { best, is_only_nearest, history } = props.soFar;
      if (is_only_nearest || best.recipes.length > 1) return null;
      const { outcomes, settings } = linesOf(best);
      const line = [...outcomes, ...settings].find((own) => own.key === history[0].goal);
      return line && { value: line.cell(best.recipes[0]).value, unit: shortUnitOf(line.key), name: stemOf(line.key) };
    });

    const gain = computed(() => Object.entries(props.soFar.margins).map(([name, size]) =>
      (name === CHANCE ? `${percent(size)} in the chance of passing` : `${withUnit(plain(size), shortUnitOf(name))} in ${stemOf(name)}`)).join(" or "));

    return { chart, leader, gain, roughly, cellOf, noReason: () => "" };
  },
  template: `
    <hw-card title="Progress">
      <div class="hw-cards" style="--least: 280px">
        <hw-stat v-if="leader" label="Best so far" :value="leader.value" :unit="leader.unit">
          {{ leader.name }} by the model, at <a :href="cellOf(soFar)">line {{ soFar.lines[0] }} of the sheet</a>
        </hw-stat>
        <hw-stat v-else-if="!soFar.is_only_nearest" label="Best so far" :value="$f.counted(soFar.lines.length, 'run')" hint="on the trade-off" />
        <hw-stat v-if="soFar.chance !== null" :value="roughly(soFar.chance)"
          :label="soFar.is_only_nearest ? 'Chance that any setting meets the specs' : 'Chance of a better setting'"
          :hint="[!soFar.is_only_nearest && 'better by ' + gain, !soFar.has_enough_results && 'from few results'].filter(Boolean).join(', ')" />
      </div>
      <hw-notice :kind="soFar.should_stop ? 'good' : 'note'">{{ soFar.summary }}<template #actions><slot name="advice" /></template></hw-notice>
      <hw-chart v-bind="chart" :height="300" label="Each run's result, and the best so far" />
      <template v-if="soFar.best">
        <h3>{{ soFar.is_only_nearest ? "Nearest to the specs" : soFar.lines.length > 1 ? "The best runs" : "The best run" }}</h3>
        <RunTable :runs="soFar.best" :sheet-lines="soFar.lines" :reason="noReason" label="The best so far" />
      </template>
    </hw-card>`,
};
