// The button of one remedy. If that needs a value, such as a column, the button asks for it.

import { study } from "../study.js";
import { computed, ref } from "../vue.js";

export const HwRemedy = {
  props: { remedy: { type: Object, required: true } },
  emits: ["chosen"],
  setup(props, { emit }) {
    const isOpen = ref(false), value = ref(null);
    const choices = computed(() => {
      const { choices: listed, kind } = props.remedy.ask;
      if (listed?.length) return listed;
      return kind === "column" && Array.isArray(study.sheet?.names) ? study.sheet.names : null;
    });

    function choose() {
      const { arguments: given, ask } = props.remedy;
      if (ask && (value.value ?? "") === "") return;
      isOpen.value = false;
      emit("chosen", ask ? { ...given, [ask.name]: value.value } : given);
    }

    return { choices, choose, isOpen, value };
  },
  template: `
    <q-btn outline :label="remedy.label" @click="remedy.ask ? (isOpen = true) : choose()" />
    <q-dialog v-if="remedy.ask" v-model="isOpen" :aria-label="remedy.label">
      <hw-card class="hw-dialog" :title="remedy.label">
        <q-select v-if="choices" v-model="value" :label="remedy.ask.label" :options="choices" emit-value map-options autofocus />
        <hw-number v-else-if="remedy.ask.kind === 'number'" v-model="value" :label="remedy.ask.label" autofocus @keyup.enter="choose" />
        <q-input v-else v-model="value" :label="remedy.ask.label" autofocus @keyup.enter="choose" />
        <div class="hw-next">
          <q-btn flat label="Cancel" v-close-popup />
          <q-btn color="primary" label="Apply" @click="choose" />
        </div>
      </hw-card>
    </q-dialog>`,
};
