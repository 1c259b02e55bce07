// The step that follows a look at the data.

import { computed, fit, isRunning, link, study } from "../shell/kit.js";
import { canBeFitted } from "./reading.js";

export const NextStep = {
  props: { reading: Object },
  setup(props) {
    const bad = computed(() => props.reading?.marks.find((own) => own.kind === "bad"));
    const isReady = computed(() => Boolean(props.reading) && canBeFitted(props.reading));
    return { bad, fit, isReady, isRunning, link, study };
  },
  template: `
    <q-btn v-if="bad" color="primary" label="Correct the first bad cell" :href="link('data/sheet', { cell: { line: bad.line, column: bad.column } })" />
    <q-btn v-else-if="study.model || isRunning" color="primary" label="See the model" icon-right="arrow_forward" :href="link('model/trust')" />
    <q-btn v-else color="primary" :disable="!isReady" label="Fit the model" icon-right="arrow_forward" @click="fit()" />`,
};
