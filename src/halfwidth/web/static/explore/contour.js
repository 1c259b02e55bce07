// A contour of two inputs, or a triangle of three parts of a mixture, with the region that meets the specs.

import { computed, link, percent, useAnswer, useLinked } from "../shell/kit.js";
import { figureOf, headingOf, MEETS, regionText } from "./contour-chart.js";
import { Frame } from "./frame.js";
import { Inputs } from "./inputs.js";
import { Prediction } from "./prediction.js";
import { common, ofThisModel, useProfile } from "./profile.js";
import { blocks, held, model, move, row } from "./setting.js";
import { codeOf, listed, titleOf, valueOf, WORKS } from "./words.js";

const CONFIDENCES = [0.5, 0.8, 0.9, 0.95, 0.99];
const PLACES = { 2: ["Across", "Up"], 3: ["Top", "Left", "Right"] };
const SHAPES = [{ label: "Two inputs", value: 2 }, { label: "Triangle", value: 3 }];

/** The inputs on the axes: those that were chosen if they suit the model, or else those that matter most. */
function useAxes() {
  const chosen = useLinked("axes", []);
  const ranged = computed(() => (model.value?.inputs ?? []).filter((input) => input.least !== null && input.low < input.high));
  const mixtures = computed(() => (model.value?.mixtures ?? [])
    .map((parts) => ranged.value.filter((input) => parts.includes(input.name))).filter((parts) => parts.length >= 3));

  function usual(count) {
    if (count === 3) return mixtures.value[0].slice(0, 3);
    // Inputs that follow each other would leave only a line.
    const isFree = ({ name }) => ![...model.value.tied, ...model.value.followers].includes(name);
    const rank = (input) => model.value.by_swing.indexOf(input.name);
    const [first, ...rest] = ranged.value.toSorted((a, b) => isFree(b) - isFree(a) || rank(a) - rank(b));
    return rest.length ? [first, rest[0]] : [];
  }

  const axes = computed(() => {
    const found = chosen.value.map((name) => ranged.value.find((input) => input.name === name));
    const isSound = found.every(Boolean) && new Set(found).size === found.length;
    const isMixture = mixtures.value.some((parts) => found.every((input) => parts.includes(input)));
    return isSound && (found.length === 2 || (found.length === 3 && isMixture)) ? found : usual(mixtures.value.length ? 3 : 2);
  });
  const choose = (inputs) => (chosen.value = inputs.map((input) => input.name));

  /** An input that is on another axis changes places with this one's. */
  function setAxis(k, name) {
    const input = ranged.value.find((own) => own.name === name), parts = mixtures.value.find((own) => own.includes(input));
    const isOtherMixture = axes.value.length === 3 && !parts.includes(axes.value[k]);
    const others = isOtherMixture ? parts.slice(0, 3) : axes.value;
    choose(others.map((own, j) => (j === k ? input : own === input ? others[k] : own)));
  }

  const offered = computed(() => (axes.value.length === 3 ? mixtures.value.flat() : ranged.value)
    .map((input) => ({ label: titleOf(input), value: input.name })));
  return { axes, mixtures, offered, setAxis, setShape: (count) => choose(usual(count)) };
}

export const Contour = {
  components: { Frame, Inputs, Prediction },
  setup() {
    const { answer, profile } = useProfile({ curves: false }), { axes, ...choices } = useAxes();
    const colour = useLinked("colour", ""), least = useLinked("chance", 0.9);
    const confidence = computed({
      get: () => (CONFIDENCES.includes(least.value) ? least.value : 0.9),
      set: (value) => (least.value = value),
    });

    const plane = useAnswer("contour", () => {
      if (!common() || !axes.value.length) return null;
      const names = axes.value.map((input) => input.name);
      // A move within the plane leaves the picture as it is, unless it stretches the axes.
      const isWithin = (input) => {
        const code = codeOf(input, row.value[input.name]);
        return input.low <= code && code <= input.high && (names.length === 3 || !model.value.tied.includes(input.name));
      };
      const fixed = axes.value.filter(isWithin).map((input) => [input.name, model.value.start[input.name]]);
      return { ...common(), row: { ...row.value, ...Object.fromEntries(fixed) }, axes: names, held: held.value, blocks: blocks.value };
    }, { on: ["model"], live: true });
    const found = ofThisModel(plane);

    const quantities = computed(() => {
      const { chance, works } = found.value?.predictions ?? {};
      return [...model.value.outputs, ...(works ? [WORKS] : []), ...(chance ? [MEETS] : [])];
    });
    const shown = computed(() => quantities.value.find((own) => headingOf(own) === colour.value) ?? quantities.value[0]);
    const drawn = computed(() => found.value.axes.map((name) => model.value.inputs.find((input) => input.name === name)));
    const figure = computed(() => figureOf(found.value, {
      inputs: drawn.value, outputs: model.value.outputs, shown: shown.value, confidence: confidence.value,
      codes: drawn.value.map((input) => codeOf(input, row.value[input.name])),
    }));

    function goTo(k) {
      const values = drawn.value.map((input, j) => [input.name, valueOf(input, found.value.settings[j][k])]);
      move(Object.fromEntries(values));
    }

    function picked({ pointNumber: [up, across] }) {
      if (found.value.cells[up][across] >= 0) goTo(found.value.cells[up][across]);
    }

    return {
      ...choices, answer, axes, colour, confidence, CONFIDENCES, drawn, figure, found, goTo, headingOf, link, listed, model, percent, picked,
      PLACES, plane, profile, quantities, regionText, SHAPES, shown,
    };
  },
  template: `
    <Frame title="Contour" has-setting lead="Two inputs at once. Click the picture to move there.">
      <hw-empty v-if="!axes.length" icon="layers" title="A contour needs two inputs that are numbers">
        This model has fewer with a known range. The profiler shows each input on its own.
        <template #actions><q-btn color="primary" label="Open the profiler" :href="link('explore/profiler')" /></template>
      </hw-empty>
      <div v-else class="ex-layout" :class="{ 'ex-waiting': answer.outdated }">
        <div class="ex-beside">
          <div class="hw-card">
            <div class="ex-choices">
              <q-btn-toggle v-if="mixtures.length" :model-value="axes.length" :options="SHAPES" @update:model-value="setShape" />
              <q-select v-for="(input, k) in axes" :key="k" :model-value="input.name" :options="offered" emit-value map-options
                :label="PLACES[axes.length][k]" @update:model-value="setAxis(k, $event)" />
            </div>
            <div v-if="quantities.length > 1" class="ex-choices">
              <q-select :model-value="headingOf(shown)" :options="quantities.map(headingOf)" label="Contours of"
                @update:model-value="colour = $event" />
              <q-select v-if="found?.predictions.chance" v-model="confidence" :options="CONFIDENCES" :option-label="(own) => percent(own)"
                label="Least chance" class="ex-short" />
            </div>
            <hw-answer :of="plane" waiting="Predicting" class="ex-plane">
              <template v-if="found">
                <h2 v-if="quantities.length === 1">{{ headingOf(shown) }}</h2>
                <hw-chart v-bind="figure" :height="$q.screen.lt.sm ? 320 : 390" @pick="picked"
                  :label="'Contours of ' + headingOf(shown) + ' over ' + listed(drawn.map((own) => own.label))" />
                <ul class="ex-key">
                  <li class="ex-here">The setting</li>
                  <li v-if="found.predictions.chance" class="ex-meets">Meets the specs</li>
                  <template v-if="model.has_domain"><li class="ex-veil">Outside the data</li><li class="ex-run">Runs, whatever their other inputs</li></template>
                </ul>
                <hw-notice v-if="found.predictions.chance" :kind="found.predictions.chance[found.likeliest] >= confidence ? 'good' : 'note'">
                  {{ regionText(found, confidence) }}
                  <template v-if="found.likeliest !== null" #actions><q-btn outline label="Move to the best chance" @click="goTo(found.likeliest)" /></template>
                </hw-notice>
                <p v-else-if="model.has_chances" class="hw-quiet">Give a spec to see the region that meets it.</p>
              </template>
            </hw-answer>
          </div>
          <div class="hw-stack"><Inputs :profile="profile" /></div>
        </div>
        <Prediction :answer="answer" :profile="profile" />
      </div>
      <template v-if="model?.has_chances" #next>
        <q-btn outline label="Find the best recipe" icon-right="arrow_forward" :href="link('decide/recipes')" />
      </template>
    </Frame>`,
};
