// The cards of all the inputs. Among many, those that move the prediction most come first.

import { computed, counted, ref, shallowRef, watch } from "../shell/kit.js";
import { InputCard } from "./input-card.js";
import { held, model, row } from "./setting.js";

const MANY = 12; // a judgement: as many cards as can be taken in at once

/** For each input, the largest share that it has of any target's widest swing inside the data. */
function swings(curves) {
  const each = model.value.targets.map((target) => curves.map(({ predictions }) => {
    const means = predictions.targets[target].mean.filter((mean, k) => mean !== null && predictions.in_domain[k] !== false);
    return means.length ? Math.max(...means) - Math.min(...means) : 0;
  }));
  return curves.map((_, k) => Math.max(...each.map((own) => own[k] / Math.max(...own) || 0)));
}

export const Inputs = {
  components: { InputCard },
  props: { profile: Object, panels: Array },
  setup(props) {
    const sought = ref(""), count = ref(MANY), sizes = shallowRef(null);
    const hasMany = computed(() => model.value.inputs.length > MANY);
    // They are sorted once for a model, since a card must not move away under the pointer.
    watch(model, () => (sizes.value = null));
    watch(() => props.profile, (found) => {
      if (hasMany.value && found?.curves.length) sizes.value ??= swings(found.curves);
    }, { immediate: true });

    const matching = computed(() => {
      const text = (sought.value ?? "").trim().toLowerCase();
      const all = model.value.inputs.map((input, position) => ({ input, position }));
      const found = all.filter(({ input }) => input.name.toLowerCase().includes(text));
      return sizes.value ? found.sort((a, b) => sizes.value[b.position] - sizes.value[a.position]) : found;
    });
    const height = computed(() => {
      const isFew = model.value.inputs.length <= 2, panels = props.panels?.length ?? 1;
      return panels > 1 ? (isFew ? 150 : 92) : isFew ? 280 : 124;
    });
    return { count, counted, hasMany, height, held, MANY, matching, model, row, sought };
  },
  template: `
    <q-input v-if="hasMany" v-model="sought" class="ex-search" :label="'Find one of the ' + model.inputs.length + ' inputs'" />
    <div class="ex-inputs">
      <InputCard v-for="{ input, position } in matching.slice(0, count)" :key="input.name" :input="input" :value="row[input.name]"
        :is-held="held.includes(input.name)" :is-tied="model.tied.includes(input.name)" :profile="panels || input.kind === 'molecule' ? profile : null"
        :position="position" :panels="panels" :height="height" />
    </div>
    <q-btn v-if="matching.length > count" outline class="ex-centred" :label="'Show more (' + counted(matching.length - count, 'input') + ' left)'"
      @click="count += 2 * MANY" />`,
};
