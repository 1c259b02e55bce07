// What the model's tests found, as the screen of the model words it.

import { adviceOn } from "../model/advice.js";
import { Tests } from "../model/verdict.js";
import { computed, link, ref, study, useAnswer } from "../shell/kit.js";
import { model } from "./setting.js";
import { listed } from "./words.js";

const verdicts = useAnswer("verdicts", () => (study.versions.model ? {} : null), { on: ["model"], method: "GET" });
const isOpen = ref(false);

const targets = computed(() => (verdicts.value?.targets ?? []).map((own) => ({
  ...own, advice: adviceOn(own), label: model.value?.outputs.find((output) => output.name === own.name)?.label ?? own.name,
})));
const doubted = computed(() => targets.value.filter((own) => own.advice.tone !== "good"));

/** A study has a screen for the tests. A model that is served alone has only what its file says. */
const opening = () => (study.readOnly ? { onClick: () => (isOpen.value = true) } : { href: link("model/trust") });

/** Nothing is praised while the model is out of date. */
export const Praise = {
  setup: () => ({ doubted, opening, study, targets }),
  template: `
    <q-btn v-if="targets.length && !doubted.length && !study.model?.stale" flat icon="verified" label="Tested" v-bind="opening()" />`,
};

export const Doubts = {
  components: { Tests },
  setup() {
    function sentence({ advice, label, verdicts: tests }) {
      if (!tests.length) return `${label}: it was not tested.`;
      const places = advice.failed.length ? ` Its intervals missed on ${listed(advice.failed)}.` : "";
      return `${label}: ${advice.text.toLowerCase()}.${places}`;
    }

    const isTested = computed(() => targets.value.some((own) => own.verdicts.length));
    const kind = computed(() => (doubted.value.some((own) => own.advice.tone === "bad") ? "bad" : "note"));
    return { doubted, isOpen, isTested, kind, opening, sentence, targets };
  },
  template: `
    <hw-notice v-if="doubted.length" class="ex-doubts" :kind="kind">
      {{ isTested ? doubted.map(sentence).join(" ") : "This model comes with no test of its predictions." }}
      <template v-if="isTested" #actions><q-btn flat dense label="See the tests" v-bind="opening()" /></template>
    </hw-notice>
    <q-dialog v-model="isOpen" aria-label="The tests of the model">
      <hw-card class="hw-dialog ex-verdicts" title="The tests of the model" hint="Each was made on rows that the model had not seen." tabindex="0">
        <template #actions><q-btn outline label="Close" v-close-popup /></template>
        <template v-for="own in targets" :key="own.name">
          <h3>{{ own.label }}: {{ own.advice.text.toLowerCase() }}</h3>
          <hw-findings :findings="own.findings" />
          <Tests :verdicts="own.verdicts" />
        </template>
      </hw-card>
    </q-dialog>`,
};
