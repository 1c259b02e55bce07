// The step that follows a look at the data.

import { computed, fit, isRunning, link, study } from "../shell/kit.js";

export const NextStep = {
  props: { reading: Object },
  setup(props) {
    // While the page asks something else first, that is the next step.
    const isReady = computed(() => study.targets.length > 0 && !props.reading?.marks.some((own) => own.kind === "bad"));
    return { fit, isReady, isRunning, link, study };
  },
  template: `
    <q-btn v-if="study.model || isRunning" color="primary" label="See the model" icon-right="arrow_forward" :href="link('model')" />
    <q-btn v-else :color="isReady ? 'primary' : undefined" :outline="!isReady" :disable="!isReady" label="Fit the model" icon-right="arrow_forward" @click="fit()" />`,
};
