// An equation as it is typed, how it is read, and what is known of its constants.

import { change, computed, isRunning, nextTick, reactive, ref, useAnswer, watch } from "../shell/kit.js";
import { fitHere } from "./outcome.js";

const ERRORS = [
  { value: null, label: "Decide for me" },
  { value: false, label: "The same size everywhere" },
  { value: true, label: "In proportion to the result" },
];

const isGiven = (value) => value !== null && value !== undefined;
const constantOf = (key) => key.split("[")[0].trim();

export const EquationForm = {
  props: { known: Object, target: Object },
  emits: ["edited"],
  setup(props, { emit }) {
    const box = ref(null), refusal = ref([]), draft = reactive({});
    const saved = computed(() => {
      const { start, bound, discrepancy, relative } = props.known;
      return JSON.stringify({ text: props.target.equation ?? "", start, bound, discrepancy, relative });
    });
    watch(saved, (text) => Object.assign(draft, JSON.parse(text)), { immediate: true });
    const isEdited = computed(() => JSON.stringify(draft) !== saved.value);
    watch(isEdited, (value) => emit("edited", value), { immediate: true, flush: "sync" });
    watch(draft, () => (refusal.value = []));

    const question = () => ({ target: props.target.name, text: draft.text, constants: Object.keys({ ...draft.start, ...draft.bound }) });
    const reading = useAnswer("knowledge/reading", () => (draft.text.trim() ? question() : null), { live: true, on: ["sheet", "settings"] });
    const read = computed(() => (draft.text.trim() ? reading.shown : null));

    function setStart(name, value) {
      if (isGiven(value)) draft.start[name] = value;
      else delete draft.start[name];
    }

    function setEnd(name, side, value) {
      const ends = (draft.bound[name] ?? [null, null]).with(side, value);
      if (ends.some(isGiven)) draft.bound[name] = ends;
      else delete draft.bound[name];
    }

    async function insert(text) {
      const { selectionStart: from, selectionEnd: to } = box.value.nativeEl;
      draft.text = draft.text.slice(0, from) + text + draft.text.slice(to);
      await nextTick();
      box.value.focus();
      box.value.nativeEl.setSelectionRange(from + text.length, from + text.length);
    }

    async function save(text) {
      const isOwn = ([key]) => text !== "" && reading.value?.constants?.includes(constantOf(key));
      const own = (byName) => Object.fromEntries(Object.entries(byName).filter(isOwn));
      const body = { ...draft, target: props.target.name, text, start: own(draft.start), bound: own(draft.bound) };
      try {
        const reply = await change("knowledge/equation", body, { quiet: true, undo: "Change the equation" });
        if (reply) Object.assign(draft, JSON.parse(saved.value), reply.saved);
        if (reply && text) await fitHere();
      } catch (error) {
        refusal.value = error.findings;
      }
    }

    const canSave = computed(() => isEdited.value && !isRunning.value && reading.value?.problem === null);
    const remedies = { start: (given) => Object.assign(draft.start, given) };
    return { box, canSave, draft, ERRORS, insert, isEdited, read, refusal, remedies, save, setEnd, setStart };
  },
  template: `
    <hw-card :title="'The equation for ' + target.name" hint="Write it in the names of the columns. Any other name is a constant, which the fit estimates.">
      <q-input ref="box" v-model="draft.text" class="hw-formula" label="Equation" type="textarea" rows="2" spellcheck="false" autocomplete="off"
        :placeholder="'a * exp(-k * ' + (known.inputs[0]?.spelling ?? 'x') + ')'" stack-label @keydown.enter.prevent="canSave && save(draft.text)" />
      <div class="hw-row hw-names" role="group" aria-label="Insert a column">
        <span class="hw-quiet">Insert</span>
        <q-btn v-for="input in known.inputs" :key="input.name" outline @click="insert(input.spelling)"><hw-name :name="input.name" /></q-btn>
      </div>
      <p class="hw-quiet">You can use + − * / ^, exp, log, log10, sqrt, abs, sin, cos, arctan and pi. Write top[Column] for a constant with a value for each category.</p>
      <hw-findings v-if="read?.problem" :findings="[{ ...read.problem, remedies: read.problem.remedies.filter((own) => !own.ask) }]" :remedies="remedies" />
      <template v-else-if="read">
        <p role="status">
          It uses {{ read.columns.join(", ") }}{{ read.unused.length ? ", and not " + read.unused.join(", ") : "" }}.
          It has {{ $f.counted(read.constants.length, "constant") }}{{ read.constants.length ? ", for which the boxes below may stay empty" : "" }}.
        </p>
        <div v-if="read.constants.length" class="hw-scroll">
          <table class="hw-table hw-guesses">
            <thead><tr><th scope="col">Constant</th><th scope="col">First guess</th><th scope="col">At least</th><th scope="col">At most</th></tr></thead>
            <tbody>
              <tr v-for="name in read.constants" :key="name">
                <th scope="row">{{ name }}</th>
                <td><hw-number :model-value="draft.start[name]" :label="'First guess at ' + name" hide-label optional @update:model-value="setStart(name, $event)" /></td>
                <td v-for="(word, side) in ['Least', 'Greatest']" :key="side">
                  <hw-number :model-value="draft.bound[name]?.[side]" :label="word + ' value of ' + name" hide-label optional @update:model-value="setEnd(name, side, $event)" />
                </td>
              </tr>
            </tbody>
          </table>
        </div>
        <q-select v-model="draft.relative" :options="ERRORS" emit-value map-options label="Errors of measurement" />
        <q-checkbox v-model="draft.discrepancy" label="Allow for what the equation misses" />
      </template>
      <hw-findings :findings="refusal" />
      <div class="hw-next">
        <q-btn v-if="target.equation" flat label="Do without an equation" @click="save('')" />
        <q-btn v-if="isEdited || !target.equation" color="primary" label="Save and fit" :disable="!canSave" @click="save(draft.text)" />
      </div>
    </hw-card>`,
};
