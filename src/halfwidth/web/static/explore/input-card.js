// The card of one input: its value, the predictions along it, and its slider.

import { computed, ref, watch } from "../shell/kit.js";
import { Choice } from "./choice.js";
import { Curve } from "./curve.js";
import { Levels } from "./levels.js";
import { Molecule } from "./molecule.js";
import { fromSlider, toSlider } from "./scales.js";
import { hold, move } from "./setting.js";
import { at, bandOf, codeOf, codeText, digitsOf, quantityOf, rangeText, stated, valueOf } from "./words.js";

const DAY = 86_400;
// Chosen by eye: more categories than the first get a whole row, and more than the second a search.
const FEW_LEVELS = 6, MANY_LEVELS = 12;

const Slider = {
  props: { input: Object, code: Number },
  emits: ["slide"],
  setup(props, { emit }) {
    const place = ref(0), ends = computed(() => [props.input.least, props.input.most].map((end) => toSlider(props.input, end)));
    // Several stops of a slider by decades may give one whole number, and a key must get past them.
    watch([() => props.code, () => props.input, place], ([code, input]) => {
      if (fromSlider(input, place.value) !== code) place.value = Math.min(Math.max(toSlider(input, code), ends.value[0]), ends.value[1]);
    }, { immediate: true });

    function slide(to) {
      place.value = to;
      const code = fromSlider(props.input, to);
      if (code !== props.code) emit("slide", code);
    }

    return { codeText, ends, place, slide };
  },
  template: `
    <q-slider class="ex-slider" :model-value="place" :min="ends[0]" :max="ends[1]" :step="input.step" dense
      selection-color="transparent" thumb-size="22px" :aria-label="input.label" :aria-valuetext="codeText(input, code)"
      @update:model-value="slide" />`,
};

const Entry = {
  props: { input: Object, value: [Number, String] },
  emits: ["enter"],
  setup(props, { emit }) {
    const isDay = computed(() => props.input.step === DAY && codeOf(props.input, props.value) % DAY === 0);
    const date = computed(() => valueOf(props.input, codeOf(props.input, props.value)).slice(0, isDay.value ? 10 : 16));

    /** A year that is still being typed, such as 0020, is no date yet. */
    function enterDate(text) {
      if (/^(19|2[01])\d\d-/.test(text)) emit("enter", valueOf(props.input, codeOf(props.input, text)));
    }

    const isLong = computed(() => digitsOf(props.input) > 7 || (props.input.is_log ? props.input.least : props.input.step) < 1e-4);
    return { date, digitsOf, enterDate, isDay, isLong };
  },
  template: `
    <q-input v-if="input.kind === 'date'" class="ex-date" :type="isDay ? 'date' : 'datetime-local'" :model-value="date"
      :aria-label="input.label" @update:model-value="enterDate" />
    <hw-number v-else :class="{ 'ex-long': isLong }" :model-value="value" :label="input.label" hide-label :digits="digitsOf(input)"
      @update:model-value="$emit('enter', $event)" />`,
};

export const InputCard = {
  components: { Choice, Curve, Entry, Levels, Molecule, Slider },
  props: {
    input: Object, value: [Number, String], isHeld: Boolean,
    /** Whether moving another input can move this one. */
    canFollow: Boolean,
    /** The last answer, and the position of this input's curve in it. */
    profile: Object, position: Number,
    /** Each target with its axis. Without any, the card is only a control. */
    panels: { type: Array, default: () => [] },
    height: Number,
  },
  setup(props) {
    const pointed = ref(null);
    const curve = computed(() => (props.panels.length ? props.profile?.curves[props.position] : null));
    const code = computed(() => codeOf(props.input, props.value));
    const isBeyond = computed(() => props.input.low !== null && (code.value < props.input.low || code.value > props.input.high));

    const isWide = computed(() => props.panels.length > 0 && props.input.kind === "text" && props.input.categories.length > FEW_LEVELS);
    const hasChoice = computed(() => props.input.kind === "text" && (!curve.value || props.input.categories.length > MANY_LEVELS));

    const reading = computed(() => {
      if (!pointed.value || !curve.value || pointed.value.k >= curve.value.values.length) return null;
      const { output, k } = pointed.value, { value, interval } = stated(output, at(bandOf(curve.value.predictions, output), k), { unit: "" });
      const place = Number(curve.value.values[k].toPrecision(props.input.kind === "date" ? 15 : digitsOf(props.input) - 2));
      return `At ${codeText(props.input, place)}: ${value}${interval && ` (${interval})`}`;
    });

    const set = (value, change) => move({ [props.input.name]: value }, change);
    const slide = (to) => set(valueOf(props.input, to), "slid");
    return { code, codeOf, curve, hasChoice, hold, isBeyond, isWide, pointed, quantityOf, rangeText, reading, set, slide };
  },
  template: `
    <div class="hw-card ex-input" :class="{ 'ex-beyond': isBeyond, 'ex-bare': !panels.length, 'ex-wide': isWide }" role="group" :aria-label="input.label">
      <div class="ex-head">
        <h2 :title="input.name">{{ input.label }}<span v-if="input.unit" class="hw-unit">{{ " (" + input.unit + ")" }}</span></h2>
        <q-btn v-if="canFollow" flat round dense size="sm" :icon="isHeld ? 'lock' : 'lock_open'" :class="{ 'ex-held': isHeld }"
          :aria-pressed="isHeld" :aria-label="'Hold ' + input.label" title="Hold it still when others move" @click="hold(input.name, !isHeld)" />
        <Choice v-if="hasChoice" :model-value="value" :options="input.categories" :label="input.label"
          @update:model-value="set($event, 'slid')" />
        <Entry v-else-if="!input.categories" :input="input" :value="value" @enter="set($event, 'typed')" />
      </div>
      <Molecule v-if="input.kind === 'molecule'" :input="input" :value="value" :read="profile?.row[input.name]"
        :nearest="curve?.values.length > 1 ? null : profile?.nearest[input.name]" @pick="set($event, 'slid')" />
      <Levels v-if="input.categories && curve?.values.length > 1" class="ex-figures" :input="input" :value="value" :curve="curve"
        :panels="panels" @pick="set($event, 'slid')" />
      <template v-if="input.least !== null">
        <div v-if="panels.length" class="ex-figures ex-curves">
          <template v-for="({ output, axis }, k) in panels" :key="k">
            <div class="ex-caption" :title="quantityOf(output)">{{ quantityOf(output) }}</div>
            <Curve v-if="curve" :input="input" :output="output" :curve="curve" :axis="axis" :spec="profile.specs[output.name]"
              :code="codeOf(input, profile.row[input.name])" :height="height" :is-last="k === panels.length - 1"
              @pick="slide" @point="pointed = $event === null ? null : { output, k: $event }" />
            <div v-else :style="{ height: height + (k === panels.length - 1 ? 22 : 0) + 'px' }"></div>
          </template>
        </div>
        <Slider :input="input" :code="code" @slide="slide" />
      </template>
      <div v-if="!input.categories" class="ex-foot" :title="rangeText(input)">{{ reading ?? rangeText(input) }}</div>
    </div>`,
};
