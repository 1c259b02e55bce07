// The categories of one input as a list, sorted by their predictions.

import { computed, ref } from "../shell/kit.js";
import { onAxis } from "./scales.js";
import { at, bandOf, quantityOf, stated } from "./words.js";

export const structureOf = (smiles) => `api/molecule?${new URLSearchParams({ smiles })}`;

const MOST_ROWS = 40; // a judgement: more would slow every redraw, and are seldom looked at

export const Levels = {
  props: { input: Object, value: String, curve: Object, panels: Array },
  emits: ["pick"],
  setup(props) {
    const chosen = ref(0), list = ref(null), showsAll = ref(false);
    const panel = computed(() => props.panels[chosen.value] ?? props.panels[0]);
    const choices = computed(() => props.panels.map(({ output }, value) => ({ value, label: quantityOf(output) })));

    const rows = computed(() => {
      const { output } = panel.value, { values, predictions } = props.curve, band = bandOf(predictions, output);
      const ends = [...band.lower, ...band.mean, ...band.upper].filter((value) => value !== null);
      const axis = { low: Math.min(...ends), high: Math.max(...ends), isLog: false };
      const share = (value, absent) => Math.min(Math.max((onAxis(axis, value, absent) - axis.low) / (axis.high - axis.low), 0), 1);
      const found = values.map((code, k) => {
        const own = at(band, k), [from, middle, to] = [share(own.lower, -Infinity), share(own.mean), share(own.upper, Infinity)];
        return {
          // A molecule that is not among the known ones comes last, and is the one that is set.
          name: props.input.categories[code] ?? props.value,
          mean: own.mean, ...stated(output, own, { unit: "" }), isOutside: predictions.in_domain[k] === false,
          bar: { marginLeft: `${100 * from}%`, width: `max(${100 * (to - from)}%, 3px)` },
          middle: `${to > from ? (100 * (middle - from)) / (to - from) : 50}%`,
        };
      });
      return found.sort((a, b) => (b.mean ?? -Infinity) - (a.mean ?? -Infinity));
    });

    const shown = computed(() => rows.value.filter((own, k) => showsAll.value || k < MOST_ROWS || own.name === props.value));

    function step(event, by) {
      const options = [...list.value.querySelectorAll("[role=option]")];
      options[options.indexOf(event.target) + by]?.focus();
    }

    return { choices, chosen, list, panel, quantityOf, rows, shown, showsAll, step, structureOf };
  },
  template: `
    <div class="ex-levels">
      <q-select v-if="panels.length > 1" v-model="chosen" :options="choices" emit-value map-options label="Sorted by"
        :aria-label="'Sort ' + input.label + ' by'" />
      <div v-else class="ex-caption">{{ quantityOf(panel.output) }}, highest first</div>
      <div ref="list" class="ex-list" role="listbox" :aria-label="input.label + ', sorted'"
        @keydown.down.prevent="step($event, 1)" @keydown.up.prevent="step($event, -1)">
        <button v-for="row in shown" :key="row.name" role="option" :aria-selected="row.name === value"
          :tabindex="row.name === value ? 0 : -1" :title="row.interval" @click="$emit('pick', row.name)">
          <img v-if="input.kind === 'molecule'" :src="structureOf(row.name)" :alt="row.name" loading="lazy">
          <span v-else>{{ row.name }}</span>
          <span aria-hidden="true">
            <q-linear-progress :value="1" :style="row.bar" :class="{ 'ex-doubted': row.isOutside }" size="10px" instant-feedback>
              <q-badge rounded role="none" :style="{ left: row.middle }" />
            </q-linear-progress>
          </span>
          <span class="ex-value">{{ row.value }}<span v-if="row.isOutside" class="hw-unseen"> outside the data</span></span>
          <span class="ex-interval">{{ row.interval }}</span>
        </button>
      </div>
      <q-btn v-if="shown.length < rows.length" flat dense :label="'Show all ' + rows.length" @click="showsAll = true" />
      <div v-if="rows.length < input.categories.length" class="hw-quiet">These are {{ rows.length }} of {{ input.categories.length }}. Search above for any other.</div>
    </div>`,
};
