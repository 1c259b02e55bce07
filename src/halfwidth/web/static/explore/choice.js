// A list of texts that can be searched by typing.

import { computed, ref } from "../shell/kit.js";

export const Choice = {
  props: { modelValue: String, options: Array, label: String },
  emits: ["update:modelValue"],
  setup(props) {
    const sought = ref("");
    const offered = computed(() => props.options.filter((own) => own.toLowerCase().includes(sought.value)));
    const filter = (text, update) => update(() => (sought.value = text.trim().toLowerCase()));
    return { filter, offered };
  },
  template: `
    <q-select :model-value="modelValue" :options="offered" :aria-label="label" use-input hide-selected fill-input
      input-debounce="0" @filter="filter" @update:model-value="$emit('update:modelValue', $event)">
      <template #no-option><q-item dense><q-item-section class="hw-quiet">The data have no such one.</q-item-section></q-item></template>
    </q-select>`,
};
