// The runs that wait for their results, with a box for each.

import { change, computed, confirm, counted, notify, reactive, ref, Refusal } from "../shell/kit.js";
import { headingOf, stemOf } from "./words.js";

const FAILED = "failed";

// What has been typed and not yet saved. A run is known by its place and all its cells, so that
// nothing typed for one can land in another after the sheet has changed.
const typed = reactive(new Map());
const keyOf = (run, column) => JSON.stringify([run.row, run.cells, column]);

window.addEventListener("beforeunload", (event) => typed.size && event.preventDefault());

export const WaitingRuns = {
  props: { sheet: Object },
  setup(props) {
    const showsIncomplete = ref(false), refusal = ref(null), table = ref(null);
    const runs = computed(() => props.sheet.runs.filter((run) => run.is_waiting || showsIncomplete.value));
    const boxes = computed(() => [...props.sheet.results, ...props.sheet.noted]);
    const shown = computed(() => [...props.sheet.labels, ...props.sheet.settings]);
    const canEditSettings = ref(false);

    const textOf = (run, column) => typed.get(keyOf(run, column)) ?? run.cells[column];

    function type(run, column, text) {
      if ((text ?? "") === run.cells[column]) typed.delete(keyOf(run, column));
      else typed.set(keyOf(run, column), text ?? "");
      refusal.value = null;
    }

    const hasFailed = (run) => props.sheet.results.every((column) => textOf(run, column) === FAILED);
    const setFailed = (run, failed) => props.sheet.results.forEach((column) => type(run, column, failed ? FAILED : run.cells[column]));

    const changed = computed(() => props.sheet.runs.flatMap((run) =>
      [...shown.value, ...boxes.value].filter((column) => typed.has(keyOf(run, column)))
        .map((column) => ({ row: run.row, column, text: textOf(run, column) }))));

    /** Cells from a spreadsheet fill the boxes downwards and to the right. */
    function paste(event, first, column) {
      const text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      const columns = boxes.value.slice(boxes.value.indexOf(column));
      text.split(/\r?\n/).slice(0, runs.value.length - first).forEach((line, k) => {
        line.split("\t").slice(0, columns.length).forEach((cell, j) => type(runs.value[first + k], columns[j], cell.trim()));
      });
    }

    function moveDown({ target }) {
      const cell = target.closest("td");
      const below = cell.parentElement.nextElementSibling?.cells[cell.cellIndex].querySelector("input");
      (below ?? table.value.closest(".hw-card").querySelector(".decide-save")).focus();
    }

    async function save() {
      const cells = changed.value, count = counted(new Set(cells.map((own) => own.row)).size, "run");
      try {
        const body = { versions: props.sheet.versions, cells };
        if (!(await change("decide/results", body, { quiet: true, undo: `Enter the results of ${count}` }))) return;
        typed.clear();
        notify(`Saved ${count} in the sheet.`);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refusal.value = error.message;
      }
    }

    async function remove() {
      const rows = props.sheet.runs.filter((run) => run.is_waiting).map((run) => run.row), count = counted(rows.length, "run");
      const body = { versions: props.sheet.versions, edits: [{ op: "delete", rows }] };
      if (await confirm(`Remove ${count}?`, "Runs that have no result are taken out of the sheet.", "Remove")) {
        if (await change("sheet/edit", body, { undo: `Remove ${count}` })) typed.clear();
      }
    }

    return {
      showsIncomplete, canEditSettings, refusal, table, runs, boxes, shown, changed, textOf, type, hasFailed, setFailed, paste,
      moveDown, save, remove, headingOf, stemOf,
    };
  },
  template: `
    <hw-card v-if="sheet.waiting || sheet.incomplete" :title="sheet.waiting ? 'Enter the results' : 'Some results are missing'"
      :hint="runs.length ? 'Type each, or paste a column from a spreadsheet. A result may also be a limit, as in <0.5.' : ''">
      <template #actions>
        <q-toggle v-if="sheet.incomplete" v-model="showsIncomplete" dense :label="'Show ' + $f.counted(sheet.incomplete, 'run') + ' with gaps'" />
        <q-toggle v-if="runs.length" v-model="canEditSettings" dense label="A setting came out differently" />
      </template>
      <template v-if="runs.length">
        <div class="hw-scroll decide-tall" tabindex="0" role="region" aria-label="Runs that wait for results">
          <table ref="table" class="hw-table decide-runs decide-entry">
            <thead>
              <tr>
                <th scope="col">Line</th>
                <th v-for="column in shown" scope="col" class="hw-num"><hw-name :name="headingOf(column)" class="decide-wrapped" /></th>
                <th v-for="column in boxes" scope="col" class="decide-outcome"><hw-name :name="headingOf(column)" class="decide-wrapped" /></th>
                <th scope="col" class="decide-outcome">Failed</th>
              </tr>
            </thead>
            <tbody>
              <tr v-for="(run, k) in runs" :key="run.row">
                <th scope="row" data-label="Line">{{ run.line }}</th>
                <td v-for="column in shown" class="hw-num" :data-label="headingOf(column)">
                  <q-input v-if="canEditSettings" :model-value="textOf(run, column)" :aria-label="stemOf(column) + ', line ' + run.line"
                    autocomplete="off" @update:model-value="type(run, column, $event)" />
                  <template v-else>{{ textOf(run, column) }}</template>
                </td>
                <td v-for="column in boxes" class="decide-outcome" :data-label="headingOf(column)">
                  <q-input :model-value="textOf(run, column)" :aria-label="stemOf(column) + ', line ' + run.line" autocomplete="off"
                    :placeholder="sheet.known.pass_fail.includes(column) ? 'pass or fail' : undefined"
                    @update:model-value="type(run, column, $event)" @paste="paste($event, k, column)" @keydown.enter.prevent="moveDown" />
                </td>
                <td class="decide-outcome" data-label="Failed">
                  <q-checkbox :model-value="hasFailed(run)" dense :aria-label="'Line ' + run.line + ' failed'"
                    @update:model-value="setFailed(run, $event)" />
                </td>
              </tr>
            </tbody>
          </table>
        </div>
        <p v-if="sheet.unlisted" class="hw-quiet">{{ $f.counted(sheet.unlisted, "more run") }} will follow once these are filled in.</p>
        <hw-notice v-if="refusal" kind="bad">{{ refusal }}</hw-notice>
        <div class="hw-next">
          <q-btn v-if="sheet.waiting" flat label="Remove these runs" @click="remove" />
          <q-btn outline icon="download" label="Download the sheet" :href="'api/files/' + encodeURIComponent(sheet.file)" />
          <q-btn color="primary" label="Save the results" class="decide-save" :disable="!changed.length" @click="save" />
        </div>
      </template>
    </hw-card>`,
};
