// What a plan can show: each term's power, its aliases, and the precision of its predictions.

import { colours, computed, plain } from "../shell/kit.js";
import { termText } from "./words.js";

const MOST_ALIASES = 4; // chosen by eye: as many as fit in a cell

/** Rounded down, so that a power just short of the usual one does not read as reaching it. */
const powerText = (power) => (power === null ? "cannot be tested" : `${(Math.floor(1000 * power) / 10).toFixed(1)}%`);

function powerCurves({ sizes, curves, terms, runs, usual }, weakest) {
  const line = ([term, powers]) => ({
    x: sizes, y: powers.map((own) => own && 100 * own), name: termText(term), text: sizes.map(() => termText(term)), mode: "lines",
    showlegend: term === weakest, hovertemplate: "%{text}<br>%{x} runs: %{y:.0f}%<extra></extra>",
    line: term === weakest ? { color: colours.orange, width: 2.5 } : { color: colours.blue, width: 1 },
  });
  const tested = terms.filter((own) => own.power !== null);
  const here = {
    x: tested.map(() => runs), y: tested.map((own) => 100 * own.power), name: "This plan", mode: "markers",
    marker: { color: colours.ink, size: 6 }, hoverinfo: "skip",
  };
  const level = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 100 * usual, y1: 100 * usual };
  return {
    data: [...Object.entries(curves).map(line), here],
    layout: {
      xaxis: { title: { text: "Runs" } }, yaxis: { title: { text: "Power (%)" }, range: [0, 103] }, showlegend: true,
      shapes: [{ ...level, line: { color: colours.grey, width: 1, dash: "dash" } }],
    },
  };
}

const varianceCurve = ({ shares, variances }) => ({
  data: [{
    x: shares.map((own) => 100 * own), y: variances, mode: "lines", line: { color: colours.blue, width: 2.5 },
    hovertemplate: "Below %{y:.3g} in %{x:.0f}% of the space<extra></extra>",
  }],
  layout: {
    xaxis: { title: { text: "Share of the space (%)" } },
    yaxis: { title: { text: "Variance (× that of the noise)" }, rangemode: "tozero" },
  },
});

export const PowerSummary = {
  /** `planned` is how many of the runs are new, if this is a new plan. */
  props: { power: Object, planned: Number },
  emits: ["resize"],
  setup(props) {
    const weakest = computed(() => props.power.terms.toSorted((a, b) => (a.power ?? -1) - (b.power ?? -1))[0]);
    const isEnough = computed(() => weakest.value.power >= props.power.usual);

    const size = computed(() => {
      const { runs, blocks } = props.power, earlier = runs - (props.planned ?? runs);
      return [blocks > 1 && `in ${blocks} days or batches`, earlier > 0 && `with ${earlier} from the sheet`].filter(Boolean).join(", ");
    });

    function aliasesOf(term) {
      const all = props.power.aliases.filter((own) => own.term === term);
      const texts = all.map(({ alias, weight, inseparable }) =>
        (inseparable ? `cannot be told from ${termText(alias)}` : `${termText(alias)} (${plain(weight, 2)})`));
      return texts.length > MOST_ALIASES ? [...texts.slice(0, MOST_ALIASES), `${texts.length - MOST_ALIASES} more`] : texts;
    }

    return {
      weakest, isEnough, size, aliasesOf, powerText, termText,
      growth: computed(() => powerCurves(props.power, weakest.value.term)),
      precision: computed(() => varianceCurve(props.power)),
    };
  },
  template: `
    <hw-card title="What these runs can show">
      <div class="hw-cards" style="--least: 130px">
        <hw-stat label="Runs" :value="power.runs" :hint="size" />
        <hw-stat label="Lowest power" :value="weakest.power === null ? 'None' : powerText(weakest.power)" :kind="isEnough ? 'good' : 'warning'"
          :hint="'for ' + termText(weakest.term)" />
        <hw-stat v-if="power.needed" :label="'Runs for ' + $f.percent(power.usual) + ' power'" :value="power.needed" hint="an estimate" />
        <hw-stat v-if="power.d_efficiency" label="D-efficiency" :value="$f.percent(power.d_efficiency, 3)" hint="to compare plans" />
      </div>
      <hw-notice v-if="!isEnough && power.needed" kind="warning">
        An effect of {{ termText(weakest.term) }} that is {{ $f.plain(power.effect) }} times the noise would be missed
        {{ $f.percent(1 - weakest.power, 2) }} of the time.
        <template v-if="planned" #actions>
          <q-btn outline :label="'Plan ' + power.needed + ' runs in all'" @click="$emit('resize', power)" />
        </template>
      </hw-notice>
      <div class="hw-scroll decide-tall" tabindex="0" role="region" aria-label="Power of each effect">
        <table class="hw-table">
          <thead>
            <tr>
              <th scope="col">Effect</th><th scope="col">Power</th>
              <th scope="col" class="hw-num">Runs for {{ $f.percent(power.usual) }}</th>
              <th v-if="power.aliases.length" scope="col">Aliases</th>
            </tr>
          </thead>
          <tbody>
            <tr v-for="own in power.terms">
              <th scope="row" class="decide-term">{{ termText(own.term) }}</th>
              <td>
                <div class="decide-power">
                  <q-linear-progress :value="own.power ?? 0" :color="own.power >= power.usual ? 'primary' : 'warning'" rounded size="8px" aria-hidden="true" />
                  <span>{{ powerText(own.power) }}</span>
                </div>
              </td>
              <td class="hw-num">{{ $f.plain(own.runs_needed) }}</td>
              <td v-if="power.aliases.length" class="hw-quiet decide-why">{{ aliasesOf(own.term).join("; ") || "none" }}</td>
            </tr>
          </tbody>
        </table>
      </div>
      <p class="hw-quiet">
        Power is the chance of finding an effect of {{ $f.plain(power.effect) }} times the noise, in a test at {{ $f.percent(1 - power.level, 3) }}.
        <template v-if="power.aliases.length">An alias is an effect that is left out, and the share of it that this estimate would take in.</template>
        <template v-else>No estimate takes in a curvature or an interaction that is left out.</template>
      </p>
    </hw-card>
    <slot />
    <div class="hw-cards">
      <hw-card v-if="power.terms.some((own) => own.power !== null)" title="Power with more or fewer runs" hint="A line for each effect.">
        <hw-chart v-bind="growth" :height="260" label="The power of each effect against the number of runs" />
      </hw-card>
      <hw-card v-if="power.shares.length" title="Precision of a prediction" hint="A low and flat curve is good.">
        <hw-chart v-bind="precision" :height="260" label="The variance of a prediction against the share of the space" />
      </hw-card>
    </div>`,
};
