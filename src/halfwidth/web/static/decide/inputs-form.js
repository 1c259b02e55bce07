// The inputs: what values each may take.

import { computed, link, plain, study, withUnit } from "../shell/kit.js";
import { addRow, Choice, FormRow, keyOf, NameField, TextField } from "./fields.js";
import { newInput, question } from "./question.js";
import { renameEverywhere } from "./renaming.js";
import { categoriesOf, headingOf, shortUnitOf, stemOf } from "./words.js";

const WAYS = [
  { value: "range", label: "In a range" },
  { value: "choices", label: "One of a list" },
  { value: "fixed", label: "Fixed" },
];
const SCALES = [
  { value: null, label: "Automatic" },
  { value: "linear", label: "Linear" },
  { value: "log", label: "Log scale" },
];

const InputRow = {
  components: { Choice, FormRow, NameField, TextField },
  props: { row: Object, index: Number },
  setup(props) {
    const known = computed(() => question.known.inputs.find((own) => own.name === props.row.name));
    const isCategory = computed(() => Boolean(categoriesOf(props.row.name)));
    const unit = computed(() => shortUnitOf(props.row.name));

    const ways = computed(() => {
      if (known.value?.kind === "date") return [{ value: "range", label: "The latest" }, WAYS[2]];
      return known.value && isCategory.value ? WAYS.slice(1) : WAYS;
    });

    const inTheData = computed(() => {
      const { low = null, high, categories = [], is_covariate } = known.value ?? {};
      const span = low === high ? plain(low) : `${plain(low)} to ${plain(high)}`;
      const seen = low !== null ? withUnit(span, unit.value) : categories.length && `${categories.length} values`;
      return [seen && `${seen} in the data`, is_covariate && "held unless you give values"].filter(Boolean).join("; ");
    });

    const tags = computed(() => {
      const { scale, whole, per_batch, error } = props.row;
      const said = [scale && SCALES.find((own) => own.value === scale).label, whole && "Whole numbers"];
      const size = error.endsWith("%") ? error : withUnit(error, unit.value);
      return [...said, per_batch && "Same for a whole batch", error && `Set to within ± ${size}`].filter(Boolean);
    });

    function rename(name) {
      renameEverywhere(props.row.name, name);
      props.row.name = name;
    }

    /** Values may be typed or pasted several at a time. A name such as 1,4-dioxane keeps its comma. */
    function addChoices(text) {
      const typed = text.split(/;|,\s|\t/).map((own) => own.trim()).filter(Boolean);
      props.row.choices = [...new Set([...props.row.choices, ...typed])];
    }

    let typed = "";
    const onTyped = (text) => (typed = text);
    function takeTyped(select) {
      if (!typed.trim()) return;
      addChoices(typed);
      typed = "";
      select.updateInputValue("", true);
    }

    return {
      question, study, known, isCategory, unit, ways, inTheData, tags, SCALES, rename, onTyped, takeTyped, headingOf, stemOf,
    };
  },
  template: `
    <FormRow part="inputs" :index="index" :label="row.name ? stemOf(row.name) : 'Input ' + (index + 1)" :can-remove="!known"
      @remove="question.form.inputs.splice(index, 1)">
      <NameField v-if="!question.hasData" :model-value="row.name" example="temperature" @update:model-value="rename" />
      <div v-else class="decide-label"><hw-name :name="headingOf(row.name)" class="decide-wrapped" /><div class="hw-quiet">{{ inTheData }}</div></div>
      <Choice v-model="row.way" :options="ways" label="Values" class="decide-way" />
      <div v-if="row.way === 'range' && known?.kind !== 'date'" class="decide-values">
        <hw-number v-model="row.low" label="From" :unit="unit" optional stack-label :placeholder="known && $f.plain(known.low)" />
        <hw-number v-model="row.high" label="To" :unit="unit" optional stack-label :placeholder="known && $f.plain(known.high)" />
        <hw-number v-model="row.step" label="Step" :unit="unit" optional stack-label placeholder="any" />
      </div>
      <div v-else-if="row.way === 'choices'" class="decide-values">
        <q-select ref="list" v-model="row.choices" label="List" :options="known?.categories ?? []" multiple use-chips use-input
          stack-label input-debounce="0" :hide-dropdown-icon="!known?.categories.length"
          :placeholder="row.choices.length ? '' : known ? 'all in the data' : 'type each, then Enter'"
          @input-value="onTyped" @new-value="takeTyped($refs.list)" @focusout="takeTyped($refs.list)" />
      </div>
      <div v-else-if="row.way === 'fixed'" class="decide-values">
        <q-select v-if="known?.kind === 'text'" v-model="row.value" label="Stays at" :options="known.categories" />
        <TextField v-else v-model="row.value" label="Stays at" :suffix="unit" />
      </div>
      <template #tools>
        <q-btn flat dense label="More" :aria-label="'More about ' + (stemOf(row.name) || 'this input')">
          <q-menu role="dialog" aria-label="More about this input">
            <div class="hw-stack decide-menu">
              <template v-if="!isCategory">
                <Choice v-model="row.scale" :options="SCALES" label="Scale" hint="A log scale searches by decades." />
                <TextField v-model="row.error" label="Error in setting" hint="One standard deviation, such as 2 or 2%." />
                <q-checkbox v-model="row.whole" label="Whole numbers" dense />
              </template>
              <q-checkbox v-if="!study.readOnly" v-model="row.per_batch" label="Same for a whole batch" dense />
              <p v-else-if="isCategory" class="hw-quiet">A category has no further settings.</p>
            </div>
          </q-menu>
        </q-btn>
      </template>
      <template v-if="tags.length" #below><span v-for="tag in tags" class="hw-tag hw-note">{{ tag }}</span></template>
    </FormRow>`,
};

export const InputsForm = {
  components: { InputRow },
  setup: () => ({ question, study, link, keyOf, add: () => addRow(question.form.inputs, newInput(), "inputs") }),
  template: `
    <div class="decide-rows">
      <InputRow v-for="(row, index) in question.form.inputs" :key="keyOf(row)" :row="row" :index="index" />
      <p v-if="!question.form.inputs.length && !question.candidates" class="hw-quiet">
        None yet. An input is anything that you set for a run: a temperature, an amount, a choice of solvent.
      </p>
      <div v-if="!question.hasData && !question.candidates" class="hw-row">
        <q-btn :color="question.form.inputs.length ? undefined : 'primary'" :outline="question.form.inputs.length > 0"
          icon="add" label="Add an input" @click="add" />
      </div>
      <p v-else-if="question.hasData && !study.readOnly" class="hw-quiet">
        The inputs are columns of your sheet. To add or drop one, <a :href="link('data')">change the sheet</a>.
      </p>
    </div>`,
};
