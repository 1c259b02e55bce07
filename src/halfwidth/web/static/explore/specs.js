// The specs, and the coverage of the intervals.

import { question, setSpec } from "../decide/question.js";
import { computed, percent, ref, watch } from "../shell/kit.js";
import { level, model } from "./setting.js";
import { titleOf } from "./words.js";

const LEVELS = [0.5, 0.8, 0.9, 0.95, 0.99];
const OUTCOMES = [{ label: "Either way", value: null }, { label: "Must pass", value: true }, { label: "Must fail", value: false }];

const Spec = {
  props: { output: Object },
  setup(props) {
    const saved = computed(() => (Object.hasOwn(question.specs, props.output.name) ? question.specs[props.output.name] : null));
    const ends = ref([null, null]);
    watch(() => JSON.stringify(saved.value), () => (ends.value = Array.isArray(saved.value) ? [...saved.value] : [null, null]), { immediate: true });
    const isCrossed = computed(() => !((ends.value[0] ?? -Infinity) < (ends.value[1] ?? Infinity)));

    /** Ends that cross are on their way to another range, so they wait here for the second. */
    function setEnd(k, value) {
      ends.value[k] = value;
      if (!isCrossed.value) setSpec(props.output.name, ends.value.every((end) => end === null) ? null : [...ends.value]);
    }

    return { ends, isCrossed, OUTCOMES, saved, setEnd, setSpec, titleOf };
  },
  template: `
    <q-select v-if="output.is_pass_fail" :model-value="typeof saved === 'boolean' ? saved : null" :options="OUTCOMES" emit-value
      map-options :label="output.label" @update:model-value="setSpec(output.name, $event)" />
    <div v-else class="ex-spec" role="group" :aria-label="'The spec of ' + output.label">
      <div class="ex-caption">{{ titleOf(output) }}</div>
      <hw-number v-for="(word, k) in ['at least', 'at most']" :key="word" :model-value="ends[k]" :label="word"
        :aria-label="output.label + ' ' + word" optional :digits="12" @update:model-value="setEnd(k, $event)" />
      <div v-if="isCrossed" class="ex-crossed" role="alert">The first limit must be below the second.</div>
    </div>`,
};

export const Specs = {
  components: { Spec },
  setup() {
    const levels = computed(() => [...new Set([...LEVELS, model.value.level, level.value])].sort());
    return { level, levels, model, percent };
  },
  template: `
    <template v-if="model.has_chances">
      <h2>Specs</h2>
      <Spec v-for="output in model.outputs" :key="output.name" :output="output" />
    </template>
    <p v-else class="hw-quiet">This model gives intervals only, so it has no chance of meeting a spec.</p>
    <q-select v-model="level" :options="levels" :option-label="(own) => percent(own)" label="Coverage of the intervals" />`,
};
