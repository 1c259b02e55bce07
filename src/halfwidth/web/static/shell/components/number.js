// A box for a number. What is being typed, or is selected to be typed over, is never replaced.

import { parsed, plain, withUnit } from "../format.js";
import { nextTick, ref, watch } from "../vue.js";

export const HwNumber = {
  props: {
    modelValue: Number,
    label: { type: String, required: true },
    hideLabel: Boolean,
    unit: String,
    min: Number,
    max: Number,
    whole: Boolean,
    /** Whether the box may be left empty, which gives null. */
    optional: Boolean,
    digits: { type: Number, default: 6 },
  },
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const box = ref(null), text = ref(""), problem = ref(null);
    let isEdited = false;

    async function show() {
      const value = props.modelValue ?? null;
      if (isEdited || (value !== null && value === parsed(text.value) && !problem.value)) return;
      const input = box.value?.nativeEl;
      const wasSelected = input && document.activeElement === input && input.selectionEnd > input.selectionStart;
      const digits = Number.isSafeInteger(value) ? 16 : props.digits;
      text.value = value === null ? "" : plain(value, digits);
      problem.value = null;
      if (!wasSelected) return;
      await nextTick();
      if (!isEdited) input.select();
    }

    function objection(value) {
      const limit = (end) => withUnit(plain(end), props.unit);
      if (value === null) return props.optional ? null : "Type a number.";
      if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text.value.trim())) return "Leave out the comma, or type a decimal point.";
      if (!Number.isFinite(value)) return "This is not a number.";
      if (props.whole && !Number.isInteger(value)) return "Type a whole number.";
      if (value < (props.min ?? -Infinity)) return `The least is ${limit(props.min)}.`;
      return value > (props.max ?? Infinity) ? `The most is ${limit(props.max)}.` : null;
    }

    function type(typed) {
      text.value = typed ?? "";
      isEdited = true;
    }

    function commit() {
      if (!isEdited) return;
      const value = text.value.trim() === "" ? null : parsed(text.value);
      isEdited = false;
      problem.value = objection(value);
      if (problem.value === null) emit("update:modelValue", value);
    }

    function revert() {
      isEdited = false;
      text.value = "";
      show();
    }

    watch(() => props.modelValue, show, { immediate: true });
    return { box, text, problem, type, commit, revert };
  },
  template: `
    <q-input ref="box" class="hw-number" :model-value="text" :label="hideLabel ? undefined : label" :aria-label="label"
      :suffix="unit || undefined" :error="problem !== null" :error-message="problem ?? undefined" no-error-icon
      autocomplete="off" spellcheck="false" @update:model-value="type" @keydown.enter="commit" @keydown.esc="revert"
      @focusout="commit" />`,
};
