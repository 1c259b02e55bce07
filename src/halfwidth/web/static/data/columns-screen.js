// Every column at once: how it was read and why, and what was noticed on the way.

import { computed, link, ref, study } from "../shell/kit.js";
import { ColumnMenu, TargetQuestion } from "./column-controls.js";
import { arrival } from "./intake.js";
import { NextStep } from "./next-step.js";
import { useReading } from "./reading.js";

// A judgement: the menus of more columns than this take over a second to draw.
const AT_ONCE = 60;

export const ColumnsScreen = {
  components: { ColumnMenu, NextStep, TargetQuestion },
  setup() {
    const answer = useReading();
    const notes = computed(() => {
      const taken = arrival.value?.version === study.versions.sheet ? arrival.value.findings : [];
      const { problem, findings = [] } = answer.shown ?? {};
      return [...(problem ? [problem] : []), ...taken, ...findings].filter((own) => own.code !== "no_target");
    });
    const ofSeverity = (isNote) => notes.value.filter((own) => (own.severity === "note") === isNote);
    const cellOf = ({ line, column }) => link("data/sheet", { cell: { line, column } });
    return { AT_ONCE, answer, cellOf, count: ref(AT_ONCE), ofSeverity };
  },
  template: `
    <hw-screen title="How the columns were read" lead="Each role was worked out from the sheet, unless you chose it. Change any that is wrong.">
      <template #actions><NextStep :reading="answer.shown" /></template>
      <hw-answer :of="answer" waiting="Reading the columns" v-slot="{ value }">
        <TargetQuestion :reading="value" />
        <hw-findings :findings="ofSeverity(false)" v-slot="{ finding }">
          <q-btn v-if="finding.line != null" outline label="Show the cell" :href="cellOf(finding)" />
        </hw-findings>
        <hw-card>
          <table class="hw-table data-columns">
            <thead><tr><th>Column</th><th>Role</th><th>Kind</th><th>Values</th><th>Why this role</th></tr></thead>
            <tbody>
              <tr v-for="column in value.columns.slice(0, count)" :key="column.name">
                <th scope="row">{{ column.name }}</th>
                <td><ColumnMenu :reading="value" :column="column" what="role" hide-label /></td>
                <td><ColumnMenu :reading="value" :column="column" what="kind" hide-label /></td>
                <td>{{ column.values }}<template v-if="column.empty">; {{ $f.counted(column.empty, "empty cell") }}</template></td>
                <td class="hw-quiet">{{ column.why }}</td>
              </tr>
            </tbody>
          </table>
          <div v-if="value.columns.length > count" class="hw-row">
            <q-btn outline label="Show more columns" @click="count += AT_ONCE" />
            <span class="hw-quiet">{{ count }} of {{ value.columns.length }} are shown.</span>
          </div>
        </hw-card>
        <hw-card v-if="ofSeverity(true).length" title="Notes on the sheet"><hw-findings :findings="ofSeverity(true)" /></hw-card>
      </hw-answer>
    </hw-screen>`,
};
