// A table of the only runs and recipes to choose from, such as the compounds in stock.

import { change, ref } from "../shell/kit.js";
import { question, settled } from "./question.js";

export const CandidatesForm = {
  setup() {
    const isOpen = ref(false), isSending = ref(false);

    async function add(file) {
      isSending.value = true;
      await settled();
      await change("decide/candidates", file, { query: { name: file.name } });
      isSending.value = isOpen.value = false;
    }

    const remove = () => change("settings", { command: "suggest", settings: { candidates: null } }, { undo: "Stop using the candidates" });
    return { question, isOpen, isSending, add, remove };
  },
  template: `
    <hw-notice v-if="question.candidates" kind="note" icon="list">
      Runs and recipes are chosen among the rows of {{ question.candidates }}. Ranges and rules leave rows out.
      <template #actions><q-btn outline label="Stop using it" @click="remove" /></template>
    </hw-notice>
    <details v-else class="decide-details" :open="isOpen" @toggle="isOpen = $event.target.open">
      <summary>Choose only among the rows of a table</summary>
      <hw-drop v-if="isOpen" label="Drop a table of candidates" :disable="isSending" @file="add"
        hint="A row for each thing that you could make, with a column for each input. A goal may name its other columns, such as a price." />
    </details>`,
};
