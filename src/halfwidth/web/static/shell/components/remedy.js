// Remedies as buttons. One that needs a value, such as a column, asks for it.

import { change, steps, undo } from "../changes.js";
import { notify } from "../messages.js";
import { study } from "../study.js";
import { computed, ref } from "../vue.js";

const Remedy = {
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

export const HwRemedies = {
  components: { Remedy },
  props: {
    offers: { type: Array, default: () => [] },
    /** By argument, a function that takes its value. Any other remedy changes the study's settings. */
    remedies: { type: Object, default: () => ({}) },
    /** Whether to offer no remedy but those. */
    ownOnly: Boolean,
    /** The command whose settings a remedy changes. */
    command: { type: String, default: "fit" },
  },
  emits: ["applied"],
  setup(props, { emit }) {
    const namesOf = (remedy) => [...Object.keys(remedy.arguments), ...(remedy.ask ? [remedy.ask.name] : [])];
    const isHandled = (remedy) => namesOf(remedy).every((name) => name in props.remedies);
    const offered = computed(() => props.offers.filter((remedy) => isHandled(remedy) || !(study.readOnly || props.ownOnly)));

    async function apply(remedy, given) {
      if (isHandled(remedy)) {
        for (const [name, value] of Object.entries(given)) props.remedies[name](value);
      } else if (await change("remedy", { arguments: given, command: props.command }, { undo: `“${remedy.label}”` })) {
        const step = steps.undo.at(-1);
        notify("Saved in the study's settings.", "good", step && { label: "Undo", handler: () => steps.undo.at(-1) === step && undo() });
        emit("applied");
      }
    }

    return { apply, offered };
  },
  template: `<Remedy v-for="remedy in offered" :key="remedy.label" :remedy="remedy" @chosen="apply(remedy, $event)" />`,
};
