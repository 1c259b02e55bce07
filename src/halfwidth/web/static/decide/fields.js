// The small parts of which the forms are made.

import { computed, nameAndUnit, nextTick, ref, watch } from "../shell/kit.js";
import { problemIn } from "./question.js";

/** A box for text, which is handed on at Enter or on leaving it, and never replaced while typing. */
export const TextField = {
  props: { modelValue: { type: String, default: "" } },
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const text = ref(props.modelValue);
    watch(() => props.modelValue, (value) => (text.value = value));
    const commit = () => text.value.trim() !== props.modelValue && emit("update:modelValue", text.value.trim());
    return { text, commit };
  },
  template: `<q-input v-model="text" autocomplete="off" spellcheck="false" @keydown.enter="commit" @focusout="commit" />`,
};

/** A column's heading, typed as a name and a unit. */
export const NameField = {
  components: { TextField },
  props: { modelValue: { type: String, default: "" }, example: String },
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const parts = ref(nameAndUnit(props.modelValue));
    watch(() => props.modelValue, (value) => (parts.value = nameAndUnit(value)));

    function set(changed) {
      const { name, unit } = Object.assign(parts.value, changed);
      emit("update:modelValue", name && unit ? `${name} (${unit})` : name);
    }

    return { parts, set };
  },
  template: `
    <div class="decide-name">
      <TextField :model-value="parts.name" label="Name" :placeholder="example" @update:model-value="set({ name: $event })" />
      <TextField :model-value="parts.unit" label="Unit" @update:model-value="set({ unit: $event })" />
    </div>`,
};

/** A choice among `options`, each with a label and a value. */
export const Choice = { template: `<q-select emit-value map-options />` };

/** A row of a form, with a button that removes it and with what is wrong in it. */
export const FormRow = {
  props: { part: String, index: Number, label: String, canRemove: { type: Boolean, default: true } },
  emits: ["remove"],
  setup: (props) => ({ problem: computed(() => problemIn(props.part, props.index)) }),
  template: `
    <div class="decide-row" role="group" :aria-label="label" :data-part="part">
      <div class="decide-fields"><slot /></div>
      <div class="decide-tools">
        <slot name="tools" />
        <q-btn v-if="canRemove" flat round dense icon="close" :aria-label="'Remove ' + label" @click="$emit('remove')" />
      </div>
      <div v-if="$slots.below" class="decide-below"><slot name="below" /></div>
      <p v-if="problem" class="decide-problem" :class="problem.is_unfinished ? 'hw-quiet' : 'hw-bad'"
        :role="problem.is_unfinished ? undefined : 'alert'">{{ problem.message }}</p>
    </div>`,
};

/** Add a row, and put the cursor in it. */
export async function addRow(rows, row, part) {
  rows.push(row);
  await nextTick();
  [...document.querySelectorAll(`.decide-row[data-part="${part}"]`)].at(-1)?.querySelector("input")?.focus();
}

const keys = new WeakMap();
let lastKey = 0;

/** A key for v-for that follows a row when one above it is removed. */
export function keyOf(row) {
  if (!keys.has(row)) keys.set(row, ++lastKey);
  return keys.get(row);
}

/** A dialog whose one button is labelled `action`. */
export const FormDialog = {
  props: { modelValue: Boolean, title: String, action: String, isReady: Boolean },
  emits: ["update:modelValue", "done"],
  template: `
    <q-dialog :model-value="modelValue" :aria-label="title" @update:model-value="$emit('update:modelValue', $event)">
      <div class="hw-card hw-dialog" style="--width: 560px">
        <h2>{{ title }}</h2>
        <slot />
        <div class="hw-next">
          <q-btn flat label="Cancel" v-close-popup />
          <q-btn color="primary" :label="action" :disable="!isReady" @click="$emit('done')" v-close-popup />
        </div>
      </div>
    </q-dialog>`,
};
