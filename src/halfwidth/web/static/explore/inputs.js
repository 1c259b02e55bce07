// The cards of all the inputs. Among many, those that move the prediction most come first.

import { computed, counted, ref } from "../shell/kit.js";
import { InputCard } from "./input-card.js";
import { held, model, row } from "./setting.js";

const MANY = 12; // a judgement: as many cards as can be taken in at once

export const Inputs = {
  components: { InputCard },
  props: { profile: Object, panels: Array },
  setup(props) {
    const sought = ref(""), count = ref(MANY);
    const hasMany = computed(() => model.value.inputs.length > MANY);

    const matching = computed(() => {
      const text = (sought.value ?? "").trim().toLowerCase();
      const all = model.value.inputs.map((input, position) => ({ input, position }));
      const found = all.filter(({ input }) => input.name.toLowerCase().includes(text));
      const rank = ({ input }) => model.value.by_swing.indexOf(input.name);
      return hasMany.value ? found.sort((a, b) => rank(a) - rank(b)) : found;
    });
    const height = computed(() => {
      const isFew = model.value.inputs.length <= 2, panels = props.panels?.length ?? 1;
      return panels > 1 ? (isFew ? 150 : 92) : isFew ? 280 : 124;
    });
    return { count, counted, hasMany, height, held, MANY, matching, model, row, sought };
  },
  template: `
    <q-input v-if="hasMany" v-model="sought" class="ex-search" :label="'Find one of the ' + model.inputs.length + ' inputs'" />
    <div class="ex-inputs" :class="{ 'ex-uneven': model.inputs.some((own) => own.kind === 'molecule') }">
      <InputCard v-for="{ input, position } in matching.slice(0, count)" :key="input.name" :input="input" :value="row[input.name]"
        :is-held="held.includes(input.name)" :can-follow="model.followers.includes(input.name)" :profile="panels || input.kind === 'molecule' ? profile : null"
        :position="position" :panels="panels" :height="height" />
    </div>
    <q-btn v-if="matching.length > count" outline class="ex-centred" :label="'Show more (' + counted(matching.length - count, 'input') + ' left)'"
      @click="count += 2 * MANY" />`,
};
