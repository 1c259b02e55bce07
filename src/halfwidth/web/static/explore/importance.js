// What matters: each input's share of the variation, its effect, and the pairs that interact.

import { colours, computed, counted, go, link, percent, plain, ref, useAnswer, useLinked } from "../shell/kit.js";
import { Frame } from "./frame.js";
import { ofThisModel } from "./profile.js";
import { isCurrent, model } from "./setting.js";
import { listed, quantityOf, titleOf } from "./words.js";

// Judgements: how many inputs are named, get a bar and get a curve at first, and the least share that counts.
const MOST_NAMED = 3, MOST_BARS = 15, MOST_EFFECTS = 6, LEAST_SHARE = 0.01;
const LABEL_LETTERS = 26;

const shareText = (share) => (share > 0 && share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);
const rangeText = (lower, upper) => (lower === null ? "" : `${Math.round(100 * lower)}% to ${Math.round(100 * upper)}%`);
const cut = (text) => (text.length > LABEL_LETTERS ? `${text.slice(0, LABEL_LETTERS - 1)}…` : text);

const errorsOf = (rows, middle, lower, upper) => ({
  type: "data", symmetric: false, color: colours.ink, thickness: 1.2, width: 3, visible: rows[0][lower] !== null,
  array: rows.map((own) => own[upper] - own[middle]), arrayminus: rows.map((own) => own[middle] - own[lower]),
});

/** Names as ticks, since two of them may be cut to one text. */
const namedAxis = (names) => ({ tickvals: names.map((_, k) => k), ticktext: names.map(cut), range: [names.length - 0.5, -0.5], ticks: "", showgrid: false });

function sharesFigure(rows, labelOf) {
  const names = rows.map((own) => labelOf(own.input));
  return {
    height: 64 + 30 * rows.length,
    data: [{
      type: "bar", orientation: "h", width: 0.62, x: rows.map((own) => own.total), y: rows.map((_, k) => k),
      marker: { color: rows.map((own) => (own.important === false ? "#b9c1cc" : "#5598cc")) },
      error_x: errorsOf(rows, "total", "total_lower", "total_upper"),
      customdata: rows.map((own, k) => `${names[k]}: ${shareText(own.total)}\n${rangeText(own.total_lower, own.total_upper)}`),
      hovertemplate: "%{customdata}<extra></extra>",
    }],
    layout: { xaxis: { tickformat: ".0%", rangemode: "tozero", title: { text: "Share of the predicted variation" } }, yaxis: namedAxis(names) },
  };
}

function effectFigure(input, rows, effectAxis) {
  if (input.categories) {
    const sorted = rows.toSorted((a, b) => b.effect - a.effect);
    const shown = sorted.length > 12 ? [...sorted.slice(0, 6), ...sorted.slice(-6)] : sorted;
    return {
      height: Math.max(180, 60 + 18 * shown.length),
      data: [{
        mode: "markers", x: shown.map((own) => own.effect), y: shown.map((_, k) => k), marker: { size: 8, color: colours.blue },
        error_x: errorsOf(shown, "effect", "lower", "upper"), hovertemplate: "%{customdata}<extra></extra>",
        customdata: shown.map((own) => `${own.value}: ${plain(own.effect, 3)}`),
      }],
      layout: { xaxis: effectAxis, yaxis: namedAxis(shown.map((own) => String(own.value))) },
    };
  }
  const x = rows.map((own) => own.value), of = (key) => ({ x, y: rows.map((own) => own[key]), mode: "lines" });
  const edge = { line: { width: 0 }, hoverinfo: "skip" };
  const band = rows[0].lower === null ? [] : [{ ...of("lower"), ...edge }, { ...of("upper"), ...edge, fill: "tonexty", fillcolor: colours.band }];
  return {
    height: 180,
    data: [...band, { ...of("effect"), line: { color: colours.blue, width: 2 }, hovertemplate: "%{x}: %{y:.3g}<extra></extra>" }],
    layout: { showlegend: false, xaxis: input.is_log ? { type: "log", dtick: Math.ceil(Math.log10(input.high / input.low) / 5) } : {}, yaxis: effectAxis },
  };
}

export const Importance = {
  components: { Frame },
  setup() {
    const chosen = useLinked("target", ""), showsAll = ref(false);
    const output = computed(() => model.value?.outputs.find((own) => own.name === chosen.value) ?? model.value?.outputs[0]);
    const answer = useAnswer("importance", () => (isCurrent.value ? { target: output.value.name } : null), { on: ["model"] });
    const last = ofThisModel(answer), found = computed(() => (last.value?.target === output.value?.name ? last.value : null));
    const inputOf = (name) => model.value.inputs.find((input) => input.name === name);
    const labelOf = (name) => inputOf(name)?.label ?? name;
    const rows = computed(() => found.value.importance.filter((own) => inputOf(own.input)));

    const headline = computed(() => {
      const leading = rows.value.filter((own) => own.important ?? own.total >= LEAST_SHARE).slice(0, MOST_NAMED);
      if (!leading.length) return "No input shows an effect beyond chance.";
      const named = listed(leading.map((own) => `${labelOf(own.input)} (${shareText(own.total)})`));
      return `${output.value.label} depends most on ${named}.`;
    });

    const effects = computed(() => {
      const shown = showsAll.value ? rows.value.slice(0, MOST_BARS) : rows.value.slice(0, MOST_EFFECTS);
      const values = shown.flatMap((own) => found.value.effects[own.input]).flatMap((own) => [own.lower ?? own.effect, own.upper ?? own.effect]);
      const [least, most] = [Math.min(...values), Math.max(...values)], margin = 0.05 * (most - least);
      const { is_pass_fail: isChance, unit } = output.value;
      const axis = {
        range: [least - margin, most + margin], zeroline: true, zerolinecolor: "#c3cad4", ...(isChance && { tickformat: ".0%" }),
        title: { text: isChance ? "Effect on the chance" : titleOf({ label: "Effect", unit }) },
      };
      return shown.map((own) => ({ input: inputOf(own.input), figure: effectFigure(inputOf(own.input), found.value.effects[own.input], axis) }));
    });

    const shares = computed(() => sharesFigure(rows.value.slice(0, MOST_BARS), labelOf));
    const pairs = computed(() => found.value.interactions.filter((own) => own.important ?? own.share > 2 * LEAST_SHARE));
    const canDraw = ({ first, second }) => [first, second].every((name) => inputOf(name) && inputOf(name).least !== null);
    const draw = ({ first, second }) => go("explore/contour", { axes: [first, second], colour: quantityOf(output.value) });
    return {
      answer, canDraw, chosen, counted, draw, effects, found, headline, labelOf, link, model, MOST_BARS, MOST_EFFECTS, output, pairs, percent,
      quantityOf, rangeText, rows, shares, shareText, showsAll, titleOf,
    };
  },
  template: `
    <Frame title="What matters" lead="The inputs that move the prediction most, over their ranges in the data.">
      <q-select v-if="model.outputs.length > 1" class="ex-search" :model-value="output.name" label="Result" emit-value map-options
        :options="model.outputs.map((own) => ({ label: quantityOf(own), value: own.name }))" @update:model-value="chosen = $event" />
      <hw-answer :of="answer" waiting="Working out what matters">
        <template v-if="found">
          <hw-card :title="headline"
            :hint="'Each share includes the input’s interactions, and is taken over ' + counted(found.rows, 'row') + ' of the data.'
              + (rows[0].total_lower === null ? '' : ' The lines are ' + percent(found.level) + ' intervals, and a grey bar may be chance.')
              + (rows.length > MOST_BARS ? ' These are the largest ' + MOST_BARS + ' of ' + rows.length + '.' : '')">
            <hw-chart v-bind="shares" label="Each input’s share of the variation" />
            <hw-findings :findings="found.findings" />
          </hw-card>
          <hw-card title="How each acts" hint="The change from the average prediction. The band is the doubt about the effect, and not the scatter of single runs.">
            <div class="hw-cards" style="--least: 270px">
              <div v-for="{ input, figure } in effects" :key="input.name">
                <h3>{{ titleOf(input) }}</h3>
                <hw-chart v-bind="figure" :label="'The effect of ' + input.label" />
              </div>
            </div>
            <q-btn v-if="!showsAll && rows.length > MOST_EFFECTS" flat class="ex-centred" label="Show the smaller effects" @click="showsAll = true" />
          </hw-card>
          <hw-card title="Inputs that act together">
            <table v-if="pairs.length" class="hw-table">
              <thead><tr><th>Pair</th><th class="hw-num">Share</th><th class="hw-num">Interval</th><td></td></tr></thead>
              <tbody>
                <tr v-for="pair in pairs">
                  <td>{{ labelOf(pair.first) }} × {{ labelOf(pair.second) }}</td>
                  <td class="hw-num">{{ shareText(pair.share) }}</td>
                  <td class="hw-num">{{ rangeText(pair.lower, pair.upper) }}</td>
                  <td class="hw-num"><q-btn v-if="canDraw(pair)" flat dense label="Contour" @click="draw(pair)" /></td>
                </tr>
              </tbody>
            </table>
            <p v-else class="hw-quiet">No pair shows an interaction beyond chance.</p>
          </hw-card>
          <p class="hw-quiet">This describes the model. It shows causes only if the inputs were set in an experiment.</p>
        </template>
      </hw-answer>
      <template #next><q-btn color="primary" label="Try it in the profiler" icon-right="arrow_forward" :href="link('explore/profiler')" /></template>
    </Frame>`,
};
