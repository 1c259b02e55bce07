// The sheet, with its tools. A study that has none starts here.

import { redo, steps, undo } from "../shell/changes.js";
import { computed, counted, link, ref, shallowRef, study, useLinked, watch } from "../shell/kit.js";
import { TargetQuestion } from "./column-controls.js";
import { Inspector } from "./inspector.js";
import { arrival, IntakeDialog } from "./intake.js";
import { NextStep } from "./next-step.js";
import { asksSomething, overview, useReading } from "./reading.js";
import { SheetGrid } from "./sheet-grid.js";
import { Start } from "./start.js";

const Sheet = {
  components: { Inspector, IntakeDialog, NextStep, SheetGrid, TargetQuestion },
  setup() {
    const answer = useReading(), grid = ref(null), selection = shallowRef(null), isAdding = ref(false), heading = ref(null);
    const reading = computed(() => (answer.outdated ? null : answer.shown));
    const marks = computed(() => new Map(reading.value?.marks.map((own) => [`${own.row} ${own.column}`, own])));
    const mark = computed(() => selection.value?.text != null && marks.value.get(`${selection.value.row} ${selection.value.name}`) || null);
    const ofKind = (kind) => reading.value?.marks.filter((own) => own.kind === kind) ?? [];
    const lead = computed(() => (reading.value ? overview(reading.value) : `${counted(study.sheet?.rows ?? 0, "row")}. Reading the columns…`));
    const notes = computed(() => {
      const taken = arrival.value?.version === study.versions.sheet ? arrival.value.findings : [];
      return [...taken, ...(reading.value?.findings ?? [])].filter(asksSomething);
    });
    const selectedRows = computed(() => {
      const own = selection.value;
      return own && !own.isColumn ? Math.max(Math.min(own.bottom + 1, study.sheet?.rows ?? 0) - own.top, 0) : 0;
    });

    function showNext(kind) {
      const found = ofKind(kind), next = found[(found.indexOf(mark.value) + 1) % found.length];
      grid.value.reveal(next.row, next.column);
    }

    async function addColumn() {
      const column = heading.value.trim();
      heading.value = null;
      if (column && (await grid.value.edit([{ op: "add_column", column }], `the new column ${column}`))) grid.value.reveal(0, column);
    }

    // Another screen may ask for a cell to be shown.
    const wanted = useLinked("cell", null);
    watch([wanted, grid], () => {
      if (!wanted.value || !grid.value) return;
      const { line, column } = wanted.value;
      if (Number.isInteger(line) && line > 0) grid.value.revealLine(line, column);
      wanted.value = null;
    }, { flush: "post" });

    return {
      addColumn, answer, counted, grid, heading, isAdding, lead, link, mark, marks, notes, ofKind, reading, redo, selectedRows, selection,
      showNext, steps, undo,
    };
  },
  template: `
    <hw-screen title="Your runs" :lead="lead" @dragenter="isAdding ||= $event.dataTransfer.types.includes('Files')">
      <template #actions>
        <q-btn outline icon="add" label="Add data" @click="isAdding = true" />
        <NextStep :reading="answer.shown" />
      </template>
      <hw-findings v-if="answer.error" :findings="answer.findings" />
      <hw-findings v-else-if="answer.shown?.problem && !answer.shown.marks.some((own) => own.kind === 'bad')"
        :findings="[answer.shown.problem]" :class="{ 'hw-outdated': answer.outdated }" />
      <TargetQuestion v-if="answer.shown" :reading="answer.shown" :class="{ 'hw-outdated': answer.outdated }" />
      <div class="data-sheet">
        <div class="data-tools" role="group" aria-label="Edit the sheet">
          <q-btn flat dense icon="undo" aria-label="Undo" :title="'Undo ' + (steps.undo.at(-1)?.label ?? '')" :disable="!steps.undo.length" @click="undo" />
          <q-btn flat dense icon="redo" aria-label="Redo" :title="'Redo ' + (steps.redo.at(-1)?.label ?? '')" :disable="!steps.redo.length" @click="redo" />
          <q-separator vertical />
          <q-btn flat dense label="Insert row" @click="grid.insertRow()" />
          <q-btn flat dense :label="selectedRows > 1 ? 'Delete ' + counted(selectedRows, 'row') : 'Delete row'" :disable="!selectedRows" @click="grid.deleteRows()" />
          <q-btn flat dense label="Add column" @click="heading = ''" />
          <q-space />
          <q-btn v-if="ofKind('bad').length" class="data-flag hw-bad" dense icon="error" @click="showNext('bad')"
            :label="counted(ofKind('bad').length, 'bad cell') + (reading.unlisted ? ' and more' : '')" title="Go to the next" />
          <q-btn v-if="ofKind('outlier').length" class="data-flag hw-warning" dense icon="warning" @click="showNext('outlier')"
            :label="ofKind('outlier').length + ' to check'" title="Go to the next" />
          <q-btn v-if="notes.length" class="data-flag" :class="notes.some((own) => own.severity === 'warning') ? 'hw-warning' : 'hw-note'" dense icon="info"
            :label="counted(notes.length, 'choice') + ' to review'" :href="link('data/columns')" />
        </div>
        <SheetGrid ref="grid" :reading="reading" :marks="marks" @select="selection = $event" />
        <Inspector :answer="answer" :selection="selection" :mark="mark" @edit="(edits, label) => grid.edit(edits, label)" />
      </div>
      <IntakeDialog v-model="isAdding" title="Add data" />
      <q-dialog :model-value="heading !== null" aria-label="Add a column" @update:model-value="heading = null">
        <hw-card class="hw-dialog" title="Add a column">
          <q-input v-model="heading" label="Heading" hint="Put its unit in brackets: Pressure (bar)" autofocus @keyup.enter="addColumn" />
          <div class="hw-next"><q-btn flat label="Cancel" v-close-popup /><q-btn color="primary" label="Add" @click="addColumn" /></div>
        </hw-card>
      </q-dialog>
    </hw-screen>`,
};

export const SheetScreen = {
  components: { Sheet, Start },
  setup: () => ({ isStartingOver: ref(false), study }),
  template: `
    <Sheet v-if="study.sheet" />
    <hw-empty v-else-if="study.problem && !isStartingOver" icon="report_problem" title="The sheet cannot be opened">
      Put right what the line above names, and this page will go on by itself. Nothing has been changed.
      <template #actions><q-btn outline label="Bring another table" @click="isStartingOver = true" /></template>
    </hw-empty>
    <Start v-else />`,
};
