// Predictions for a table of the user's own, to look through and to download.

import { chance, computed, counted, download, notify, percent, plain, reactive, ref, Refusal, shallowRef, showCommand, useAnswer, watch } from "../shell/kit.js";
import { Frame } from "./frame.js";
import { common, ofThisModel } from "./profile.js";
import { model } from "./setting.js";
import { Specs } from "./specs.js";
import { listed, quantityOf, stated, titleOf } from "./words.js";

const FORMATS = [{ label: "CSV", value: "csv" }, { label: "Excel", value: "xlsx" }, { label: "Parquet", value: "parquet" }];
const UNSAID = { sheet: null, header: null, separator: null, encoding: null, decimal: null, dates: null, na: null };
const CHOICES = {
  decimal: { label: "Decimal mark", options: { Point: ".", Comma: "," } },
  dates: { label: "Order of dates", options: { "Day, month, year": "dmy", "Month, day, year": "mdy" } },
  separator: { label: "Separator", options: { Comma: ",", Semicolon: ";", Tab: "tab", Space: "space", Bar: "|" } },
};

function columnsOf(found) {
  const figure = (headerName, value, text, width = 104) =>
    ({ headerName, width, type: "rightAligned", valueGetter: ({ data }) => value(data), valueFormatter: ({ data }) => text(data) });
  const results = model.value.outputs.flatMap((output) => {
    const own = (data) => stated(output, data.targets[output.name], { unit: "" });
    return [
      figure(quantityOf(output), (data) => data.targets[output.name].mean, (data) => own(data).value),
      figure(`${percent(found.level)} interval`, (data) => data.targets[output.name].lower, (data) => own(data).interval, 128),
    ];
  });
  const ofChance = (title, key) => (found.shown.some((own) => own[key] !== null) ? [figure(title, (data) => data[key], (data) => chance(data[key]), 124)] : []);
  return [
    { headerName: "Row", valueGetter: ({ data }) => data.position + 1, type: "rightAligned", pinned: "left", width: 72 },
    ...results,
    ...ofChance("Chance of meeting the specs", "chance"),
    ...ofChance("Chance that the run works", "works"),
    ...(found.shown.some((own) => own.note) ? [{ headerName: "Note", valueGetter: ({ data }) => data.note, width: 300, wrapText: true, autoHeight: true }] : []),
    ...found.columns.map((headerName, k) => ({
      headerName, valueGetter: ({ data }) => data.cells[k], cellDataType: false, width: 112,
      valueFormatter: ({ value }) => (typeof value === "number" ? plain(value, 12) : String(value ?? "")),
    })),
  ];
}

export const Upload = {
  components: { Frame, Specs },
  setup() {
    const file = shallowRef(null), turn = ref(0), reading = reactive({ ...UNSAID }), problem = ref(null);
    const showsOutside = ref(false), showsReading = ref(false), isSaving = ref(false);
    const said = () => Object.fromEntries(Object.entries(reading).filter(([, value]) => value !== null && value !== ""));
    const query = () => ({ question: JSON.stringify(common()), ...said() });
    const answer = useAnswer("table/preview", () => file.value && common() && { ...query(), name: file.value.name, turn: turn.value }, { on: ["model"], file: () => file.value });
    const found = ofThisModel(answer);

    watch(found, (own) => own?.command && showCommand(own.command));

    function take(chosen) {
      const most = model.value.limits.upload_bytes;
      problem.value = chosen.size > most ? `${chosen.name} is past the limit of ${most / 1e6} MB. Send it in parts.` : null;
      if (chosen.name !== file.value?.name) Object.assign(reading, UNSAID);
      file.value = problem.value ? null : chosen;
      showsOutside.value = false;
      turn.value += 1;
    }

    async function save(format) {
      const name = `${file.value.name.replace(/\.[^.]*$/, "")}-predictions.${format}`;
      isSaving.value = true;
      try {
        await download("table", file.value, { name, query: { ...query(), format, dialect: "source" } });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        notify(error.message, "bad");
      } finally {
        isSaving.value = false;
      }
    }

    const remedies = Object.fromEntries(Object.keys(UNSAID).map((name) => [name, (value) => {
      reading[name] = name === "na" ? [reading.na, value].flat().filter(Boolean).join("; ") : value;
    }]));
    const optionsOf = ({ options }) => [{ label: "As found", value: null }, ...Object.entries(options).map(([label, value]) => ({ label, value }))];
    const columns = computed(() => columnsOf(found.value));
    const rows = computed(() => found.value.shown.filter((own) => !showsOutside.value || own.in_domain === false));
    const grid = {
      defaultColDef: { wrapHeaderText: true, autoHeaderHeight: true },
      rowClassRules: { "ex-outside-row": ({ data }) => data.in_domain === false },
    };
    watch(() => answer.error, (error) => (showsReading.value ||= Boolean(error)));
    return {
      answer, CHOICES, columns, counted, file, FORMATS, found, grid, isSaving, listed, model, optionsOf, problem, reading, remedies, rows,
      save, showsOutside, showsReading, take, titleOf,
    };
  },
  template: `
    <Frame title="Predict a table" lead="Get your file back with a prediction for each row. The server keeps nothing of it.">
      <div class="ex-layout">
        <div class="hw-stack">
          <hw-drop :class="{ 'ex-chosen': file }" :label="file ? file.name : 'Drop a CSV, Excel or Parquet file here'" @file="take"
            :hint="file ? '' : model.inputs.length > 12 ? 'It needs a column for each of the ' + model.inputs.length + ' inputs.'
              : 'It needs the columns ' + listed(model.inputs.map((own) => own.name)) + '.'" />
          <hw-notice v-if="problem" kind="bad">{{ problem }}</hw-notice>
          <hw-findings v-if="answer.error" class="ex-lines" :findings="answer.findings" :remedies="remedies" own-only />
          <hw-answer v-else :of="answer" waiting="Predicting">
            <hw-card v-if="found" :title="'Predicted ' + counted(found.rows, 'row')">
              <template #actions>
                <q-btn-dropdown color="primary" icon="download" label="Download" :loading="isSaving" toggle-aria-label="Download">
                  <q-list dense role="none">
                    <q-item v-for="own in FORMATS" :key="own.value" v-close-popup clickable role="menuitem" @click="save(own.value)">
                      <q-item-section>{{ own.label }}</q-item-section>
                    </q-item>
                  </q-list>
                </q-btn-dropdown>
              </template>
              <hw-notice v-if="found.outside" kind="warning"
                :title="found.outside.toLocaleString('en') + ' of ' + counted(found.rows, 'row') + (found.outside === 1 ? ' is' : ' are') + ' outside the data.'">
                Do not trust their figures.
                <template #actions><q-btn outline :label="showsOutside ? 'Show all rows' : 'Show only those'" @click="showsOutside = !showsOutside" /></template>
              </hw-notice>
              <hw-notice v-else-if="model.has_domain" kind="good">Every row is inside the data.</hw-notice>
              <hw-findings :findings="found.findings" :remedies="remedies" own-only />
              <hw-grid :columns="columns" :rows="rows" :options="grid" label="The predictions" :key="rows.length > 10" :height="rows.length > 10 ? 440 : undefined" />
              <p v-if="found.shown.length < found.rows" class="hw-quiet">These are the first rows, and the first of those outside the data. The download has all.</p>
            </hw-card>
          </hw-answer>
        </div>
        <aside class="ex-side" aria-label="The question">
          <div class="hw-card"><Specs /></div>
          <q-btn v-if="file && !showsReading" flat label="Say how to read the file" @click="showsReading = true" />
          <div v-else-if="file" class="hw-card">
            <h2>How to read the file</h2>
            <q-select v-for="(own, name) in CHOICES" :key="name" v-model="reading[name]" :label="own.label" :options="optionsOf(own)" emit-value map-options />
            <q-input v-model="reading.sheet" label="Sheet" debounce="600" />
            <hw-number v-model="reading.header" label="Line of the names" whole optional :min="0" />
            <q-input v-model="reading.na" label="Codes for an empty cell" placeholder="n.d.; -999" debounce="600" />
            <q-input v-model="reading.encoding" label="Text encoding" debounce="600" />
          </div>
        </aside>
      </div>
    </Frame>`,
};
