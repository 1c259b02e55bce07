// Bringing in rows: a dropped file, pasted cells, or a file that is in the folder already.

import { change, computed, onMounted, onUnmounted, ref, shallowRef, study } from "../shell/kit.js";

const TABLES = ".csv,.tsv,.txt,.dat,.data,.xlsx,.xlsm,.xlsb,.xls,.ods,.parquet,.mat";
// The arguments that say where a file's table is and how it is written.
const READING = ["sheet", "header", "separator", "encoding", "decimal", "dates"];

/** What was said about the last table that came in, with the version of the sheet that it made. */
export const arrival = shallowRef(null);

export const Intake = {
  props: { mode: { type: String, default: "replace" }, offerFolder: Boolean },
  emits: ["done"],
  setup(props, { emit }) {
    const root = ref(null), text = ref(""), isBusy = ref(false), refusals = ref([]);
    let last = null;

    /** `send` takes the answers to the questions that the table has raised so far. */
    async function attempt(send, reading = {}) {
      last = { send, reading };
      isBusy.value = true;
      refusals.value = [];
      try {
        const reply = await send(reading);
        if (reply === null) return;
        arrival.value = { findings: reply.findings ?? [], version: study.versions.sheet };
        text.value = "";
        emit("done");
      } catch (error) {
        refusals.value = error.findings;
      } finally {
        isBusy.value = false;
      }
    }

    const options = () => ({ quiet: true, undo: "the new rows" });

    function upload(file) {
      const most = study.limits.upload_bytes, megabytes = (bytes) => `${Math.ceil(bytes / 1e5) / 10} MB`;
      if (file.size > most) {
        const message = `${file.name} has ${megabytes(file.size)}, and the most that can be added here is ${megabytes(most)}.`;
        refusals.value = [{ severity: "bad", message }];
        return;
      }
      attempt((reading) => change("sheet/upload", file, { ...options(), query: { name: file.name, mode: props.mode, ...reading } }));
    }

    const paste = () => attempt((reading) => change("sheet/paste", { text: text.value, mode: props.mode, reading }, options()));
    const adopt = (file) => attempt((reading) => change("sheet/adopt", { file, reading }, options()));
    const retry = (name) => (value) => attempt(last.send, { ...last.reading, [name]: value });
    const remedies = Object.fromEntries(READING.map((name) => [name, retry(name)]));

    /** Cells may be pasted anywhere on the screen, and not only into their box. */
    function onPaste(event) {
      if (!root.value?.isConnected || event.target.closest?.("input, textarea")) return;
      text.value = event.clipboardData.getData("text/plain");
      root.value.querySelector("textarea").focus();
      event.preventDefault();
    }

    onMounted(() => document.addEventListener("paste", onPaste));
    onUnmounted(() => document.removeEventListener("paste", onPaste));
    const files = computed(() => (props.offerFolder ? study.files : []));
    return { TABLES, adopt, files, isBusy, paste, refusals, remedies, root, text, upload };
  },
  template: `
    <div ref="root" class="hw-stack">
      <hw-findings :findings="refusals" :remedies="remedies" own-only />
      <div class="data-ways">
        <hw-drop label="Drop a workbook or a CSV file here" hint="The original is kept as it is." :accept="TABLES" :disable="isBusy" @file="upload" />
        <div class="data-paste">
          <q-input v-model="text" type="textarea" label="Or paste cells, with their headings" stack-label rows="7" wrap="off" spellcheck="false"
            placeholder="From Excel, JMP or any other table" />
          <q-btn :outline="!text.trim()" :color="text.trim() ? 'primary' : undefined" label="Use these cells" :disable="!text.trim() || isBusy" @click="paste" />
        </div>
      </div>
      <div v-if="files.length" class="hw-row">
        <span>Or use a table in this folder:</span>
        <q-btn v-for="file in files" :key="file" outline icon="description" :label="file" :disable="isBusy" @click="adopt(file)" />
      </div>
    </div>`,
};

export const IntakeDialog = {
  components: { Intake },
  props: { modelValue: Boolean, title: String, appendOnly: Boolean },
  emits: ["update:modelValue", "done"],
  setup() {
    const modes = [{ value: "append", label: "Add the rows to the sheet" }, { value: "replace", label: "Replace the sheet" }];
    return { mode: ref("append"), modes };
  },
  template: `
    <q-dialog :model-value="modelValue" :aria-label="title" @update:model-value="$emit('update:modelValue', $event)" @before-show="mode = 'append'">
      <hw-card class="hw-dialog" style="--width: 760px" :title="title" :hint="mode === 'append' ? 'Columns are matched by their headings.' : 'The present sheet is kept in the folder “originals”.'">
        <template #actions><q-btn flat round dense icon="close" aria-label="Close" v-close-popup /></template>
        <q-option-group v-if="!appendOnly" v-model="mode" :options="modes" inline dense aria-label="Where the rows go" />
        <Intake :mode="mode" @done="$emit('update:modelValue', false); $emit('done')" />
      </hw-card>
    </q-dialog>`,
};
