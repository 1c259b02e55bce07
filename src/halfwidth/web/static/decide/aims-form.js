// What is wanted: a direction and limits for each result, and quantities such as a cost.

import { computed, plain, reactive, ref } from "../shell/kit.js";
import { addRow, Choice, FormDialog, FormRow, keyOf, NameField, TextField } from "./fields.js";
import { newAim, question } from "./question.js";
import { renameEverywhere } from "./renaming.js";
import { asOptions, categoriesOf, CHANCE, conditionsText, inputNames, numberNames, shortUnitOf, spelt, stemOf, unitOf } from "./words.js";

const DIRECTIONS = [
  { value: null, label: "No preference" },
  { value: "maximize", label: "As high as possible" },
  { value: "minimize", label: "As low as possible" },
  { value: "match", label: "Near a value" },
];
const OF_A_CHANCE = [DIRECTIONS[0], { value: "maximize", label: "Likeliest to pass" }, { value: "minimize", label: "Likeliest to fail" }];
const OUTCOMES = [{ value: null, label: "None" }, { value: true, label: "Must pass" }, { value: false, label: "Must fail" }];

const quantityNames = () => question.form.quantities.map((own) => own.name).filter(Boolean);

const AimRow = {
  components: { Choice, FormRow, TextField },
  props: { row: Object, index: Number },
  setup(props) {
    const measured = computed(() => [...question.form.results.filter(Boolean), ...quantityNames()]);
    const subjects = computed(() => {
      const names = [...measured.value, ...numberNames(), ...question.known.others, CHANCE, props.row.what];
      return asOptions([...new Set(names)].filter(Boolean));
    });
    const isPassFail = computed(() => question.known.pass_fail.includes(props.row.what) || props.row.passes !== null);
    const unit = computed(() => shortUnitOf(props.row.what));
    const label = computed(() => {
      const { what, at } = props.row;
      return what ? [`Goal for ${stemOf(what)}`, conditionsText(at)].filter(Boolean).join(" at ") : `Goal ${props.index + 1}`;
    });
    const unused = computed(() => inputNames().filter((name) => !(name in props.row.at)));

    function choose(what) {
      Object.assign(props.row, newAim(what), { direction: what === CHANCE ? "maximize" : null });
    }

    return {
      question, measured, subjects, isPassFail, unit, label, unused, choose, categoriesOf, shortUnitOf, stemOf, unitOf,
      CHANCE, DIRECTIONS, OF_A_CHANCE, OUTCOMES,
    };
  },
  template: `
    <FormRow part="aims" :index="index" :label="label" @remove="question.form.aims.splice(index, 1)">
      <Choice :model-value="row.what" :options="subjects" label="For" class="decide-label" @update:model-value="choose" />
      <Choice v-model="row.direction" label="Goal" class="decide-direction"
        :options="row.what === CHANCE ? DIRECTIONS.slice(0, 2) : isPassFail ? OF_A_CHANCE : DIRECTIONS" />
      <div v-if="row.what !== CHANCE" class="decide-values">
        <Choice v-if="isPassFail" v-model="row.passes" :options="OUTCOMES" label="Spec" />
        <template v-else>
          <hw-number v-if="row.direction === 'match'" v-model="row.value" label="Near" :unit="unit" optional stack-label />
          <hw-number v-model="row.low" label="At least" :unit="unit" optional stack-label placeholder="no limit" />
          <hw-number v-model="row.high" label="At most" :unit="unit" optional stack-label placeholder="no limit" />
        </template>
      </div>
      <template #tools>
        <q-btn v-if="measured.includes(row.what) && unused.length > 1" flat dense label="More"
          :aria-label="'More about ' + label">
          <q-menu auto-close>
            <q-item-label header role="presentation">Measured at a given</q-item-label>
            <q-item v-for="name in unused" clickable dense role="menuitem" @click="row.at[name] = ''">
              <q-item-section>{{ stemOf(name) }}</q-item-section>
            </q-item>
          </q-menu>
        </q-btn>
      </template>
      <template v-if="Object.keys(row.at).length || unit !== unitOf(row.what)" #below>
        <span v-if="unit !== unitOf(row.what)" class="hw-quiet">In {{ unitOf(row.what) }}.</span>
        <span v-if="Object.keys(row.at).length" class="hw-quiet">Measured at</span>
        <div v-for="(value, name) in row.at" :key="name" class="decide-condition">
          <q-select v-if="categoriesOf(name)" v-model="row.at[name]" :options="categoriesOf(name)" :label="stemOf(name)" />
          <TextField v-else v-model="row.at[name]" :label="stemOf(name)" :suffix="shortUnitOf(name)" />
          <q-btn flat round dense size="sm" icon="close" :aria-label="'Remove the condition on ' + stemOf(name)" @click="delete row.at[name]" />
        </div>
      </template>
    </FormRow>`,
};

/** Writes the formula of a cost from a price for each input, and asks for it to be low. */
const CostDialog = {
  components: { FormDialog, NameField },
  setup() {
    const name = ref("cost"), prices = reactive({});
    const priced = computed(() => numberNames().filter((own) => prices[own]));

    function add() {
      const terms = priced.value.map((own) => `${plain(prices[own], 15)}*${spelt(own)}`);
      question.form.quantities.push({ name: name.value, formula: terms.join(" + ").replaceAll("+ -", "- ") });
      question.form.aims.push({ ...newAim(name.value), direction: "minimize" });
    }

    return { name, prices, priced, add, numberNames, stemOf, unitOf };
  },
  template: `
    <FormDialog title="Add a cost" action="Add" :is-ready="priced.length > 0 && name !== ''" @done="add">
      <NameField v-model="name" />
      <p class="hw-quiet">Give the price of one unit of each input that costs something.</p>
      <div class="hw-cards" style="--least: 220px; gap: 8px">
        <hw-number v-for="own in numberNames()" :key="own" v-model="prices[own]" :label="'Price of ' + stemOf(own)" optional
          :unit="unitOf(own).length && unitOf(own).length <= 8 ? 'per ' + unitOf(own) : ''" />
      </div>
    </FormDialog>`,
};

export const AimsForm = {
  components: { AimRow, CostDialog, FormRow, NameField, TextField },
  setup() {
    const isCostOpen = ref(false);

    function rename(row, name) {
      renameEverywhere(row.name, name);
      row.name = name;
    }

    function removeQuantity(index) {
      const [{ name }] = question.form.quantities.splice(index, 1);
      const isStillThere = [...quantityNames(), ...question.form.results, ...inputNames()].includes(name);
      if (!isStillThere) question.form.aims = question.form.aims.filter((aim) => aim.what !== name);
    }

    const addAim = () => addRow(question.form.aims, newAim(), "aims");
    const addQuantity = () => addRow(question.form.quantities, { name: "", formula: "" }, "quantities");
    return { question, isCostOpen, rename, removeQuantity, addAim, addQuantity, keyOf, numberNames };
  },
  template: `
    <div class="decide-rows">
      <AimRow v-for="(row, index) in question.form.aims" :key="keyOf(row)" :row="row" :index="index" />
      <h3 v-if="question.form.quantities.length">Your own quantities</h3>
      <FormRow v-for="(row, index) in question.form.quantities" :key="keyOf(row)" part="quantities" :index="index"
        :label="'Quantity ' + (index + 1)" @remove="removeQuantity(index)">
        <NameField :model-value="row.name" example="value" @update:model-value="rename(row, $event)" />
        <TextField v-model="row.formula" label="Formula" class="decide-wide decide-formula" placeholder="yield / hours" />
      </FormRow>
      <div class="hw-row">
        <q-btn outline icon="add" label="Add a goal" @click="addAim" />
        <q-btn outline icon="add" label="Add a cost" :disable="!numberNames().length" @click="isCostOpen = true" />
        <q-btn flat label="Define a quantity" @click="addQuantity" />
      </div>
      <CostDialog v-model="isCostOpen" />
    </div>`,
};
