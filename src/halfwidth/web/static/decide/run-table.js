// Runs one below the other, in the order in which they are to be made.

import { computed } from "../shell/kit.js";
import { FigureCell, intervalsText, LineHeading, linesOf, titleOf } from "./figures.js";
import { sentence } from "./words.js";

// Chosen by eye, on a laptop's screen: the columns beside which any note fits, and a note that always does.
const MOST_BESIDE_A_NOTE = 5, SHORT_NOTE = 24;

export const RunTable = {
  components: { FigureCell, LineHeading },
  props: {
    runs: Object,
    label: String,
    /** Where each run stands in the sheet, if it is there. */
    sheetLines: Array,
    /** Gives what to show of a run's note. */
    reason: { type: Function, default: (note) => note },
    /** Columns that come before the others, such as a plan's blocks. */
    first: { type: Array, default: () => [] },
  },
  setup(props) {
    const lines = computed(() => linesOf(props.runs));
    const settings = computed(() => lines.value.settings.toSorted((a, b) => props.first.includes(b.key) - props.first.includes(a.key)));
    const reasons = computed(() => props.runs.recipes.map((run) => sentence(props.reason(run.note))));
    /** A note that all the runs have is given once. Beside many columns, a long one goes below its run. */
    const notesGo = computed(() => {
      if (new Set(reasons.value).size === 1) return "once";
      const hasRoom = settings.value.length + lines.value.outcomes.length <= MOST_BESIDE_A_NOTE;
      return hasRoom || reasons.value.every((own) => own.length <= SHORT_NOTE) ? "beside" : "below";
    });
    return { lines, settings, reasons, notesGo, intervalsText, titleOf };
  },
  template: `
    <div class="hw-scroll decide-tall" tabindex="0" role="region" :aria-label="label">
      <table class="hw-table decide-runs">
        <thead>
          <tr>
            <th scope="col">{{ sheetLines ? "Line" : "No." }}</th>
            <th v-for="line in settings" scope="col" class="hw-num"><LineHeading :line="line" is-brief /></th>
            <th v-for="line in lines.outcomes" scope="col" class="hw-num decide-outcome"><LineHeading :line="line" is-brief /></th>
            <th v-if="notesGo === 'beside'" scope="col">Note</th>
          </tr>
        </thead>
        <tbody>
          <template v-for="(run, k) in runs.recipes">
            <tr :class="{ 'decide-noted': notesGo === 'below' && reasons[k] }">
              <th scope="row" :data-label="sheetLines ? 'Line' : 'No.'">{{ sheetLines?.[k] ?? k + 1 }}</th>
              <td v-for="line in settings" class="hw-num" :data-label="titleOf(line)">{{ line.cell(run).value }}</td>
              <td v-for="line in lines.outcomes" class="hw-num decide-outcome" :data-label="titleOf(line)">
                <FigureCell :cell="line.cell(run)" />
              </td>
              <td v-if="notesGo === 'beside'" class="decide-why">{{ reasons[k] }}</td>
            </tr>
            <tr v-if="notesGo === 'below' && reasons[k]" class="decide-note-row">
              <td></td><td :colspan="settings.length + lines.outcomes.length" class="decide-why hw-quiet">{{ reasons[k] }}</td>
            </tr>
          </template>
        </tbody>
      </table>
    </div>
    <p v-if="notesGo === 'once' && reasons[0]" class="hw-quiet">{{ reasons[0] }}</p>
    <p v-if="runs.predicted.length" class="hw-quiet">
      Shaded figures are the model's. {{ intervalsText(runs) }}
    </p>`,
};
