// An input that is a molecule: any SMILES, its drawing, and the known ones that are most like it.

import { ref, useId, watch } from "../shell/kit.js";
import { structureOf } from "./levels.js";

export const Molecule = {
  /** `read` is the SMILES as the server has read it, and is null until it has. */
  props: { input: Object, value: String, read: String, nearest: Array },
  emits: ["pick"],
  setup(props, { emit }) {
    const text = ref(props.value);
    let isEdited = false;

    function type(typed) {
      text.value = typed;
      isEdited = true;
    }

    function commit() {
      if (isEdited && text.value.trim()) emit("pick", text.value.trim());
      else text.value = props.value;
      isEdited = false;
    }

    watch(() => props.value, (value) => isEdited || (text.value = value));
    return { commit, known: useId(), structureOf, text, type };
  },
  template: `
    <q-input :model-value="text" :aria-label="input.label" placeholder="Any SMILES" autocomplete="off" autocapitalize="off"
      spellcheck="false" :list="known" @update:model-value="type" @keydown.enter="commit" @focusout="commit" />
    <datalist :id="known"><option v-for="own in input.categories" :key="own" :value="own" /></datalist>
    <img v-if="read" class="ex-structure" :src="structureOf(read)" :alt="'The structure of ' + read">
    <template v-if="nearest?.length">
      <div class="ex-caption">The most similar in the data</div>
      <div class="ex-nearest">
        <q-btn v-for="own in nearest" :key="own.molecule" outline stack :title="own.molecule" @click="$emit('pick', own.molecule)">
          <img :src="structureOf(own.molecule)" :alt="own.molecule">{{ Math.round(100 * own.similarity) }}% alike
        </q-btn>
      </div>
    </template>`,
};
