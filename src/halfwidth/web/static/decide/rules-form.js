// The rules that every run and recipe obeys: mixtures, and any others as text.

import { computed, plain, reactive, ref } from "../shell/kit.js";
import { addRow, Choice, FormDialog, FormRow, keyOf, TextField } from "./fields.js";
import { question } from "./question.js";
import { asOptions, categoriesOf, inputNames, numberNames, shortUnitOf, spelt } from "./words.js";

const KINDS = [
  { value: "sum", label: "A limit on a sum" },
  { value: "ratio", label: "A limit on a ratio" },
  { value: "count", label: "Use only some of these" },
  { value: "dose", label: "None, or a real dose" },
  { value: "if", label: "One setting limits another" },
];
const OF_NUMBERS = [
  { value: "<=", label: "is at most" }, { value: ">=", label: "is at least" },
  { value: "<", label: "is below" }, { value: ">", label: "is above" }, { value: "==", label: "is" },
];
const OF_CATEGORIES = [{ value: "==", label: "is" }, { value: "!=", label: "is not" }];

const newTest = () => ({ name: null, sign: null, value: null });
const newDraft = () => ({ parts: [], top: null, bottom: null, low: null, high: null, when: newTest(), then: newTest() });
const number = (value) => plain(value, 15);

function testText({ name, sign, value }) {
  if (name === null || sign === null || value === null) return null;
  const quoted = typeof value === "number" ? number(value) : value.includes("'") ? `"${value}"` : `'${value}'`;
  return `${spelt(name)} ${sign} ${quoted}`;
}

function limited(formula, { low, high }) {
  if (low === null) return high === null ? null : `${formula} <= ${number(high)}`;
  return high === null ? `${formula} >= ${number(low)}` : `${number(low)} <= ${formula} <= ${number(high)}`;
}

/** By kind, the rule that the dialog's fields say, or null while one is empty. */
const WRITERS = {
  sum: (draft) => (draft.parts.length ? limited(draft.parts.map(spelt).join(" + "), draft) : null),
  ratio: (draft) => (draft.top && draft.bottom ? limited(`${spelt(draft.top)} / ${spelt(draft.bottom)}`, draft) : null),
  count: (draft) => (draft.parts.length > 1 ? limited(`count(${draft.parts.map(spelt).join(", ")})`, draft) : null),
  dose: ({ top, low }) => (top && low !== null ? `${spelt(top)} == 0 or ${spelt(top)} >= ${number(low)}` : null),
  if: ({ when, then }) => (testText(when) && testText(then) ? `if ${testText(when)} then ${testText(then)}` : null),
};

const TestFields = {
  components: { Choice },
  props: { test: Object, label: String },
  setup(props) {
    const categories = computed(() => props.test.name && categoriesOf(props.test.name));
    const choose = (name) => Object.assign(props.test, { name, sign: categoriesOf(name) ? "==" : "<=", value: null });
    return { categories, choose, asOptions, inputNames, shortUnitOf, OF_NUMBERS, OF_CATEGORIES };
  },
  template: `
    <div class="decide-values" role="group" :aria-label="label">
      <Choice :model-value="test.name" :options="asOptions(inputNames())" :label="label" @update:model-value="choose" />
      <Choice v-model="test.sign" :options="categories ? OF_CATEGORIES : OF_NUMBERS" label="Comparison" />
      <q-select v-if="categories" v-model="test.value" :options="categories" label="Value" />
      <hw-number v-else v-model="test.value" label="Value" :unit="test.name ? shortUnitOf(test.name) : ''" optional />
    </div>`,
};

export const RulesForm = {
  components: { Choice, FormDialog, FormRow, TestFields, TextField },
  setup() {
    const isOpen = ref(false), kind = ref("sum"), draft = reactive(newDraft());
    const written = computed(() => WRITERS[kind.value](draft));
    const numbers = computed(() => asOptions(numberNames()));

    function open() {
      Object.assign(draft, newDraft());
      isOpen.value = true;
    }

    const addMixture = () => addRow(question.form.mixtures, { parts: [], total: 100 }, "mixtures");
    const addTyped = () => addRow(question.form.rules, "", "rules");
    return { question, isOpen, kind, draft, written, numbers, KINDS, open, addMixture, addTyped, keyOf, shortUnitOf };
  },
  template: `
    <div class="decide-rows">
      <FormRow v-for="(row, index) in question.form.mixtures" :key="keyOf(row)" part="mixtures" :index="index"
        :label="'Mixture ' + (index + 1)" @remove="question.form.mixtures.splice(index, 1)">
        <Choice v-model="row.parts" :options="numbers" label="Parts of the mixture" multiple use-chips class="decide-wide" />
        <hw-number v-model="row.total" label="Add up to" :unit="shortUnitOf(row.parts[0] ?? '')" optional class="decide-way" />
      </FormRow>
      <FormRow v-for="(rule, index) in question.form.rules" part="rules" :index="index" :label="'Rule ' + (index + 1)"
        @remove="question.form.rules.splice(index, 1)">
        <TextField v-model="question.form.rules[index]" label="Rule" class="decide-wide decide-formula"
          placeholder="a + b <= 60" />
      </FormRow>
      <div class="hw-row">
        <q-btn outline icon="add" label="Add a rule" :disable="!numbers.length && !question.form.inputs.length" @click="open" />
        <q-btn outline icon="add" label="Add a mixture" :disable="numbers.length < 2" @click="addMixture" />
        <q-btn flat label="Type a rule" @click="addTyped" />
      </div>
      <FormDialog v-model="isOpen" title="Add a rule" action="Add" :is-ready="written !== null"
        @done="question.form.rules.push(written)">
        <Choice v-model="kind" :options="KINDS" label="Kind of rule" />
        <template v-if="kind === 'if'">
          <TestFields :test="draft.when" label="If" />
          <TestFields :test="draft.then" label="Then" />
        </template>
        <div v-else-if="kind === 'dose'" class="decide-values">
          <Choice v-model="draft.top" :options="numbers" label="Ingredient" />
          <hw-number v-model="draft.low" label="If used, at least" :unit="draft.top ? shortUnitOf(draft.top) : ''" optional />
        </div>
        <template v-else>
          <div v-if="kind === 'ratio'" class="decide-values">
            <Choice v-model="draft.top" :options="numbers" label="This input" />
            <Choice v-model="draft.bottom" :options="numbers" label="Divided by" />
          </div>
          <Choice v-else v-model="draft.parts" :options="numbers" multiple use-chips
            :label="kind === 'sum' ? 'The sum of' : 'How many of these are used'" />
          <div class="decide-values">
            <hw-number v-model="draft.low" label="At least" optional :whole="kind === 'count'" />
            <hw-number v-model="draft.high" label="At most" optional :whole="kind === 'count'" />
          </div>
        </template>
        <p class="hw-quiet" aria-live="polite">
          <template v-if="written">The rule reads <code>{{ written }}</code></template>
          <template v-else>Fill in the boxes, and the rule is written for you.</template>
        </p>
      </FormDialog>
    </div>`,
};
