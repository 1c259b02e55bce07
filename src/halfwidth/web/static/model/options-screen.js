// How the model is fitted and tested, and all else that the study's settings say about that.

import { isInput, useReading } from "../data/reading.js";
import { change, computed, fit, isRunning, plain, study, useAnswer } from "../shell/kit.js";

const MODELS = [
  { label: "Automatic", help: "It finds curves and interactions by itself. Right for most studies.", settings: {} },
  { label: "Automatic and quicker", help: "The same with less effort, for a first look at a large sheet.", settings: { method: "surrogate-quick" } },
  { label: "Main effects", help: "Least squares with a straight line for each input, as for a screening design.", settings: { method: "least-squares" } },
  { label: "Response surface", help: "Least squares with squares and interactions.", settings: { terms: ["quadratic"] } },
];
// These have controls of their own, here or among the columns.
const SHOWN_ELSEWHERE = ["level", "holdout", "target", "data", "out"];
const LABELS = {
  block: "Blocks", compare: "Methods to compare", covariate: "Inputs that nobody can set", dates: "Order of dates", decimal: "Decimal mark",
  failed: "Words for a failed run", group_by: "Rows that belong together", ignore: "Columns left out", keep: "Columns kept as inputs",
  keep_suspects: "Doubtful rows are fitted too", linear: "Inputs on a linear scale", log: "Inputs on a log scale", max: "Most that a result can be",
  min: "Least that a result can be", molecule: "Molecules", na: "Codes for an empty cell", text: "Numbers that are labels",
  whole: "Whole numbers", x_std: "Errors of inputs", y_std: "Errors of results",
};

function valueText(value) {
  if (Array.isArray(value)) return value.map(valueText).join(", ");
  if (typeof value === "object") return Object.entries(value).map(([key, own]) => `${key}: ${valueText(own)}`).join("; ");
  return typeof value === "boolean" ? (value ? "yes" : "no") : String(value);
}

function testsFor(columns) {
  const ofInput = ({ name, kind }) => {
    if (kind === "molecule") return [{ value: "scaffold", label: "New scaffolds" }];
    if (kind === "category") return [{ value: `new:${name}`, label: `A new ${name}` }];
    return [{ value: `low:${name}`, label: `The lowest ${name}` }, { value: `high:${name}`, label: `The highest ${name}` }];
  };
  return [{ value: "random", label: "Rows picked at random" }, { value: "last", label: "The last rows" }, ...columns.filter(isInput).flatMap(ofInput)];
}

export const OptionsScreen = {
  setup() {
    const answer = useAnswer("settings", () => ({ command: "fit" }), { on: ["settings"], method: "GET" }), reading = useReading();
    const settings = computed(() => answer.shown?.settings ?? {});
    const save = (given, label) => change("settings", { command: "fit", settings: given }, { undo: label });
    const kindOf = ({ method, terms }) => `${terms ? "" : (method ?? "surrogate")} ${terms ?? ""}`;
    const model = computed(() => MODELS.find((own) => kindOf(own.settings) === kindOf(settings.value))?.label ?? null);
    const chooseModel = (own) => save({ method: null, terms: null, ...own.settings }, "the kind of model");
    const tests = computed(() => testsFor(reading.shown?.columns ?? []));
    const others = computed(() => {
      const hidden = [...SHOWN_ELSEWHERE, ...(model.value ? ["method", "terms"] : [])];
      return Object.entries(settings.value).map(([key, value]) => ({ name: key.replaceAll("-", "_"), text: valueText(value) }))
        .filter(({ name }) => !hidden.includes(name))
        .map((own) => ({ ...own, label: LABELS[own.name] ?? own.name[0].toUpperCase() + own.name.slice(1).replaceAll("_", " ") }));
    });
    const level = computed(() => (settings.value.level == null ? null : Number(plain(100 * settings.value.level))));
    const setLevel = (value) => save({ level: value === null ? null : Number(plain(value / 100)) }, "the coverage");
    return { MODELS, answer, chooseModel, fit, isRunning, level, model, others, save, setLevel, settings, study, tests };
  },
  template: `
    <hw-screen title="How to fit the model" lead="The defaults suit most studies. A change is saved at once, and counts from the next fit.">
      <template #actions>
        <q-btn color="primary" :label="study.model ? 'Fit again' : 'Fit the model'" icon-right="arrow_forward" :disable="isRunning" @click="fit()" />
      </template>
      <hw-findings v-if="answer.error" :findings="answer.findings" />
      <div v-if="answer.shown" class="model-pair">
        <hw-card title="Kind of model">
          <div class="hw-stack" role="radiogroup" aria-label="Kind of model">
            <q-radio v-for="own in MODELS" :key="own.label" class="model-choice" dense :model-value="model" :val="own.label" :aria-label="own.label" @update:model-value="chooseModel(own)">
              <div>{{ own.label }}</div><div class="hw-quiet">{{ own.help }}</div>
            </q-radio>
          </div>
        </hw-card>
        <hw-card title="Intervals and tests">
          <hw-number :model-value="level" label="Coverage of the intervals" unit="%" :min="1" :max="99.99" optional stack-label placeholder="90" @update:model-value="setLevel" />
          <p class="hw-quiet">The share of new measurements that should fall inside their intervals.</p>
          <q-select :model-value="[settings.holdout ?? []].flat()" :options="tests" label="Rows to hide and predict" stack-label multiple emit-value map-options
            :display-value="settings.holdout ? undefined : 'Chosen automatically'" @update:model-value="save({ holdout: $event }, 'the tests')" />
          <p class="hw-quiet">Test the model the way that you will use it. To go beyond an input's range, hide its highest or lowest rows.</p>
        </hw-card>
      </div>
      <hw-card v-if="others.length" title="What else you have said" hint="These come from the columns' roles, from remedies, and from the file study.toml.">
        <table class="hw-table model-settings">
          <tbody>
            <tr v-for="own in others" :key="own.name">
              <th scope="row">{{ own.label }}</th>
              <td>{{ own.text }}</td>
              <td class="hw-num"><q-btn flat dense label="Remove" :aria-label="'Remove: ' + own.label" @click="save({ [own.name]: null }, 'removing a setting')" /></td>
            </tr>
          </tbody>
        </table>
      </hw-card>
    </hw-screen>`,
};
