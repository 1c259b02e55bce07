// Tables from a simulator or a related study, how their columns match, and whether they helped.

import { change, computed, nameAndUnit, percent, ref, study, useAnswer } from "../shell/kit.js";
import { NoResult, Outcome } from "./outcome.js";

const TABLES = ".csv,.tsv,.txt,.xlsx,.xlsm,.xlsb,.xls,.ods,.parquet";
const READING = ["sheet", "header", "separator", "encoding", "decimal"];

const RelatedTable = {
  props: { table: Object, targets: Array },
  emits: ["changed"],
  setup(props, { emit }) {
    const unmatched = computed(() => Object.keys(props.table.columns).filter((name) => props.table.columns[name] === null));
    const matched = computed(() => Object.values(props.table.columns).filter(Boolean));
    const wanted = computed(() => [...props.table.lacks, ...props.targets.filter((name) => !matched.value.includes(name))]);

    async function match(to, column) {
      const { file, version } = props.table;
      await change("knowledge/match", { file, version, column, to });
      emit("changed");
    }

    return { match, matched, unmatched, wanted, remove: () => change("knowledge/remove", { file: props.table.file }) };
  },
  template: `
    <hw-card :title="table.name" :hint="table.problem ? '' : $f.counted(table.rows, 'row') + ', with ' + (matched.join(', ') || 'no column of the sheet')">
      <template #actions><q-btn flat icon="delete_outline" label="Remove" :aria-label="'Remove ' + table.name" @click="remove" /></template>
      <hw-notice v-if="table.problem" kind="bad">{{ table.problem }}</hw-notice>
      <template v-else-if="wanted.length">
        <hw-notice :kind="table.has_result ? 'warning' : 'bad'">
          {{ table.has_result ? "This table lacks some of the sheet's columns." : "This table has none of the sheet's results." }}
          {{ unmatched.length ? "If it has them under other names, say which." : "" }}
        </hw-notice>
        <table class="hw-table hw-matching">
          <thead><tr><th scope="col">In the sheet</th><th scope="col">In this table</th></tr></thead>
          <tbody>
            <tr v-for="name in wanted" :key="name">
              <th scope="row"><hw-name :name="name" /></th>
              <td>
                <q-select v-if="unmatched.length" :model-value="null" :options="unmatched" display-value="Choose a column"
                  :aria-label="'Column for ' + name" @update:model-value="match(name, $event)" />
                <span v-else class="hw-quiet">Absent</span>
              </td>
            </tr>
          </tbody>
        </table>
      </template>
    </hw-card>`,
};

const SourceColumn = {
  props: { columns: Object, source: Object },
  setup(props) {
    const stated = computed(() => Object.entries(props.source).find(([name]) => name in props.columns) ?? [null, null]);
    const picked = ref(null), column = computed(() => picked.value ?? stated.value[0]);

    async function save(source) {
      await change("knowledge/source", { source }, { undo: "Choose the real source" });
      picked.value = null;
    }

    return { column, picked, save, stated };
  },
  template: `
    <hw-card title="Already in the sheet?" hint="If a column says where each row came from, name it, and the value that marks your own runs.">
      <q-select :model-value="column" :options="Object.keys(columns)" label="Column of sources" :clearable="column !== null"
        @update:model-value="$event === null ? save({}) : (picked = $event)" />
      <q-select v-if="column" :model-value="column === stated[0] ? stated[1] : null" :options="columns[column]" label="Value for your own runs"
        @update:model-value="save({ [column]: $event })" />
    </hw-card>`,
};

const SourceFigures = {
  props: { source: Object, target: String },
  setup(props) {
    const range = (name) => {
      const [low, high] = [props.source[`${name}_lower`], props.source[`${name}_upper`]];
      return low === null || high === null ? "" : `90% interval: ${percent(low, 2)} to ${percent(high, 2)}`;
    };
    return { range, unit: computed(() => nameAndUnit(props.target).unit) };
  },
  template: `
    <div class="hw-stack" role="group" :aria-label="source.name">
      <div class="hw-quiet">{{ source.name }}: {{ $f.counted(source.rows, "row") }}. The errors are those on runs of your own that the model had not seen.</div>
      <div class="hw-cards hw-learnt">
        <hw-stat label="Typical error without it" :value="$f.plain(source.rmse_alone, 3)" :unit="unit" />
        <hw-stat label="Typical error with it" :value="$f.plain(source.rmse_with, 3)" :unit="unit" :kind="source.verdict === 'helped' ? 'good' : undefined" />
        <hw-stat v-if="source.likeness !== null" label="Likeness to your runs" :value="$f.percent(source.likeness, 2)" :hint="range('likeness')" />
      </div>
    </div>`,
};

export const RelatedScreen = {
  components: { NoResult, Outcome, RelatedTable, SourceColumn, SourceFigures },
  setup() {
    const known = useAnswer("knowledge"), refusal = ref([]), isSending = ref(false);
    let last = null;

    async function add(file, reading = {}) {
      last = { file, reading };
      refusal.value = [];
      isSending.value = true;
      try {
        await change("knowledge/table", file, { quiet: true, query: { name: file.name, ...reading } });
      } catch (error) {
        refusal.value = error.findings;
      } finally {
        isSending.value = false;
      }
    }

    const again = (name) => [name, (value) => add(last.file, { ...last.reading, [name]: value })];
    return { add, isSending, known, refusal, remedies: Object.fromEntries(READING.map(again)), study, TABLES };
  },
  template: `
    <hw-screen title="Related data" lead="A simulator, an earlier project or a pilot line can stand in for runs that you have not made. The model learns how far it agrees with your own runs, and trusts it no further.">
      <hw-answer :of="known" v-slot="{ value }" waiting="Reading the sheet">
        <no-result v-if="!value.targets.length" :problem="value.problem" />
        <div v-else class="hw-knowledge-pair">
          <div class="hw-stack">
            <related-table v-for="table in value.tables" :key="table.file" :table="table" :targets="value.targets.map((own) => own.name)" @changed="known.ask" />
            <hw-drop :label="value.tables.length ? 'Drop another related table here' : 'Drop a related table here'" :accept="TABLES" :disable="isSending"
              hint="It needs the sheet's inputs, and at least one of its results." @file="add($event)" />
            <hw-findings :findings="refusal" :remedies="remedies" />
            <source-column v-if="Object.keys(value.source_columns).length" :columns="value.source_columns" :source="value.source" />
          </div>
          <div class="hw-stack">
            <template v-for="(target, k) in value.targets" :key="target.name">
              <outcome v-if="target.answers.sources || (k === 0 && !value.targets.some((own) => own.answers.sources))"
                :title="'Did it help' + (target.answers.sources ? ' to predict ' + target.name : '') + '?'" :answer="target.answers.sources"
                :findings="target.findings" :problem="value.problem" :can-fit="Object.keys(value.source).length > 0 && value.tables.every((own) => own.has_result)">
                <source-figures v-for="source in target.sources" :key="source.name" :source="source" :target="target.name" />
                <template #empty>
                  {{ Object.keys(value.source).length ? "A fit tests the model on your own runs, with the related data and without." : "Add a table, and a fit will test the model on your own runs, with it and without." }}
                </template>
              </outcome>
            </template>
          </div>
        </div>
      </hw-answer>
      <template v-if="known.value?.targets.some((own) => own.answers.sources)" #next>
        <q-btn color="primary" label="Explore the model" icon-right="arrow_forward" href="#/explore" />
      </template>
    </hw-screen>`,
};
