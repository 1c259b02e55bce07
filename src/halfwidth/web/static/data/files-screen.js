// The study's folder, whose files are all that there is of it.

import { computed, copy, study } from "../shell/kit.js";

const SHEET = "Your runs. It opens in any spreadsheet, and you may edit it there too.";
const CONTENTS = new Map([
  ["study.toml", "The roles of the columns, the ranges of the inputs, the rules and the goal."],
  ["model.hw", "The fitted model, for the command line, for Python, or to serve to colleagues."],
  ["report.html", "Every test of the model, as one file to keep or to send."],
  ["report.json", "The report's figures, for other programs."],
  ["pins.csv", "The recipes that you have pinned."],
]);

export const FilesScreen = {
  setup() {
    const contentOf = (name) => (name === study.sheet?.file ? SHEET : (CONTENTS.get(name) ?? "A related table."));
    const files = computed(() => study.downloads.map((name) => ({ name, what: contentOf(name), opens: name === "report.html" })));
    const addressOf = (name) => `api/files/${name.split("/").map(encodeURIComponent).join("/")}`;
    return { addressOf, copy, files, study };
  },
  template: `
    <hw-screen title="The study's files" lead="A study is a folder of ordinary files. Copy the folder to back it up or to hand it on.">
      <hw-card title="Folder">
        <template #actions><q-btn flat icon="content_copy" label="Copy the path" @click="copy(study.folder)" /></template>
        <code class="data-path">{{ study.folder }}</code>
        <table class="hw-table data-files">
          <thead><tr><th>File</th><th>What it holds</th><th><span class="hw-unseen">Action</span></th></tr></thead>
          <tbody>
            <tr v-for="file in files" :key="file.name">
              <th scope="row">{{ file.name }}</th>
              <td>{{ file.what }}</td>
              <td class="hw-num">
                <q-btn v-if="file.opens" flat dense icon="open_in_new" label="Open" :aria-label="'Open ' + file.name" :href="addressOf(file.name)" target="_blank" />
                <q-btn flat dense icon="download" label="Download" :aria-label="'Download ' + file.name" :href="addressOf(file.name)" download />
              </td>
            </tr>
          </tbody>
        </table>
        <p class="hw-quiet">Each file that you have added is kept unchanged in the folder “originals”.</p>
      </hw-card>
    </hw-screen>`,
};
