// Beside the grid: what is wrong with the selected cell, and how its column was read and why.

import { computed, counted, ref, study, watch } from "../shell/kit.js";
import { ColumnMenu } from "./column-controls.js";
import { pictureOf } from "./grid-parts.js";
import { asksSomething } from "./reading.js";

export const Inspector = {
  components: { ColumnMenu },
  props: { answer: Object, selection: Object, mark: Object },
  emits: ["edit"],
  setup(props, { emit }) {
    const name = computed(() => props.selection?.name), typed = ref("");
    const column = computed(() => props.answer.shown?.columns.find((own) => own.name === name.value));
    const findings = computed(() => props.answer.shown?.findings.filter((own) => own.column === name.value && own.line == null && asksSomething(own)) ?? []);
    const asFinding = (mark) => ({ ...mark, severity: mark.kind === "bad" ? "bad" : "warning" });

    function rename() {
      const to = typed.value.trim();
      if (to && to !== name.value) emit("edit", [{ op: "rename", column: name.value, to }], `renaming ${name.value}`);
      typed.value = name.value;
    }

    const remove = () => emit("edit", [{ op: "delete_column", column: name.value }], `deleting the column ${name.value}`);
    watch(name, () => (typed.value = name.value), { immediate: true });
    return { asFinding, column, counted, findings, pictureOf, remove, rename, study, typed };
  },
  template: `
    <aside class="hw-card data-inspector" aria-label="The selected column">
      <template v-if="selection">
        <div v-if="mark" class="hw-stack" role="status">
          <h2>Line {{ mark.line }}</h2>
          <hw-findings :findings="[asFinding(mark)]" />
        </div>
        <img v-if="column?.kind === 'molecule' && selection.text && mark?.kind !== 'bad'" class="data-drawing"
          :src="pictureOf(selection.text)" :alt="'The structure of ' + selection.text">
        <h2>Column</h2>
        <q-input v-model="typed" label="Heading, with its unit in brackets" @keydown.enter="rename" @blur="rename" />
        <div v-if="column" class="hw-stack" :class="{ 'hw-outdated': answer.outdated }">
          <ColumnMenu :reading="answer.shown" :column="column" what="role" />
          <ColumnMenu :reading="answer.shown" :column="column" what="kind" />
          <dl>
            <dt>Why this role</dt><dd>{{ column.why }}</dd>
            <dt>Values</dt><dd>{{ column.values || "None yet" }}<template v-if="column.empty">; {{ counted(column.empty, "empty cell") }}</template></dd>
          </dl>
          <hw-findings :findings="findings" />
        </div>
        <div><q-btn flat dense icon="delete_outline" label="Delete this column" :disable="study.sheet.names.length < 2" @click="remove" /></div>
      </template>
      <template v-else>
        <h2>Check how the sheet was read</h2>
        <p class="hw-quiet">Select a heading or a cell to see why its column has that role, and to change it.</p>
        <dl>
          <dt><span class="hw-tag hw-note">Input</span></dt><dd>What you set for a run.</dd>
          <dt><span class="hw-tag hw-good">Result</span></dt><dd>What you measure, and want to predict.</dd>
          <dt><span class="hw-tag hw-bad">Bad cell</span></dt><dd>It cannot be read. Correct it, or empty it.</dd>
          <dt><span class="hw-tag hw-warning">To check</span></dt><dd>It is far from what the other rows suggest.</dd>
        </dl>
        <p class="hw-quiet">Type, copy and paste as in a spreadsheet. Each change is saved at once, and can be undone.</p>
      </template>
    </aside>`,
};
