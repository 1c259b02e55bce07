// Whether the shared question is there, is saved, and can be asked.

import { computed, link, study } from "../shell/kit.js";
import { question, saveEverywhere } from "./question.js";

/** Shows its content once the question has been loaded. */
export const WithQuestion = {
  setup: () => ({ question, study, link, saveEverywhere }),
  template: `
    <hw-notice v-if="question.error" kind="bad">
      {{ question.error }}
      <template v-if="!study.readOnly" #actions><q-btn outline label="Open the sheet" :href="link('data')" /></template>
    </hw-notice>
    <hw-notice v-if="question.apart.length" kind="warning">
      The study's file gives next runs and recipes different {{ question.apart.join(" and ") }}. The forms show those of the recipes.
      <template #actions><q-btn outline label="Use these for both" @click="saveEverywhere" /></template>
    </hw-notice>
    <slot v-if="question.form" />
    <div v-else-if="!question.error" class="hw-waiting" role="status"><q-spinner color="primary" size="20px" /> Reading the study…</div>`,
};

export const SavedTag = {
  setup: () => ({ question }),
  template: `
    <span role="status">
      <span v-if="!question.isSaved" class="hw-tag hw-warning"><q-icon name="edit" /> Not saved until the marked rows are complete</span>
      <span v-else-if="question.form?.inputs.length" class="hw-tag hw-good"><q-icon name="check" /> Saved in the study</span>
    </span>`,
};

/** What keeps runs from being chosen, as a sentence, or null. */
export const obstacle = computed(() => {
  const { form, known, problems } = question;
  if (form === null) return null;
  if (problems.length) return `The goal is not complete. ${problems[0].message}`;
  if (!form.inputs.some((own) => own.name) && !known.others.length) return "First say what you can set, and over what range.";
  return form.results.some(Boolean) ? null : "First say what you will measure.";
});

/** Shows its content only if runs can be chosen, and else the way to the form. */
export const WithGoal = {
  components: { WithQuestion },
  setup: () => ({ obstacle, link }),
  template: `
    <WithQuestion>
      <hw-empty v-if="obstacle" icon="flag" title="Start with the goal">
        {{ obstacle }}
        <template #actions><q-btn color="primary" label="Define the goal" :href="link('decide/goal')" /></template>
      </hw-empty>
      <slot v-else />
    </WithQuestion>`,
};
