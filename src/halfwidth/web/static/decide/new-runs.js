// Runs that have just been chosen, and adding them to the sheet.

import { change, counted, go, notify } from "../shell/kit.js";
import { RunTable } from "./run-table.js";
import { DownloadButton } from "./sheets.js";
import { conditionsText } from "./words.js";

export const NewRuns = {
  components: { DownloadButton, RunTable },
  props: { found: Object, title: String, hint: String, name: String, reason: Function },
  setup(props) {
    async function add() {
      const { sheets, fill, runs } = props.found;
      const what = counted(runs.recipes.length, "run");
      if (await change("decide/add", { csv: sheets.csv, fill }, { undo: `Add ${what}` })) {
        notify(`Added ${what} to the sheet.`);
        go("decide/runs");
      }
    }

    return { add, conditionsText };
  },
  template: `
    <hw-card :title="title" :hint="hint">
      <template #actions>
        <DownloadButton :sheets="found.sheets" :name="name" />
        <q-btn color="primary" icon="playlist_add" label="Add to the sheet" @click="add" />
      </template>
      <hw-notice v-if="found.conditions.length > 1" kind="note">
        Measure each run at {{ found.conditions.map(conditionsText).join(", and at ") }}. The sheet gets a row for each.
      </hw-notice>
      <RunTable :runs="found.runs" :label="title" :reason="reason" :first="found.blocks" />
    </hw-card>`,
};
