// What the long questions share: the wait, which can be cancelled, and what the answer remarks.

import { computed, nextTick } from "../shell/kit.js";
import { settled } from "./question.js";

/** The form may fill the window, so that the wait or the answer would go unseen below it. */
async function reveal() {
  await nextTick();
  const place = document.querySelector("[data-long-answer]");
  if (place?.getBoundingClientRect().top > 0.6 * window.innerHeight) place.scrollIntoView({ block: "start" });
}

/** A box that was just left may still be on its way to the study's file, or may hold no number. */
export async function askWhenSaved(answer) {
  const isReady = await settled(), wrong = document.querySelector(".hw-screen .q-field--error input");
  if (wrong) wrong.focus();
  if (wrong || !isReady) return;
  const asked = answer.ask();
  await reveal();
  await asked;
  await reveal();
}

/** A manual answer. Its last figures are never shown while the next are awaited. */
export const LongAnswer = {
  props: { of: Object, waiting: String, dropped: String, remedies: Object },
  template: `
    <div v-if="of.waiting" class="hw-card" data-long-answer>
      <div class="hw-waiting" role="status">
        <q-spinner color="primary" size="20px" /> {{ waiting }}… <q-btn flat label="Cancel" @click="of.cancel()" />
      </div>
    </div>
    <div v-else-if="of.value" class="hw-stack decide-figures" data-long-answer><slot :value="of.value" /></div>
    <hw-findings v-else-if="of.findings.length" :findings="of.findings" :remedies="remedies" own-only />
    <hw-notice v-else-if="of.error" kind="bad">{{ of.error }}</hw-notice>
    <hw-notice v-else-if="of.dropped && dropped" kind="note">{{ dropped }}</hw-notice>
    <slot v-else name="empty" />`,
};

/** Warnings in full, and the notes behind one line. */
export const Remarks = {
  props: { findings: Array, remedies: Object, command: String, title: { type: String, default: "What was assumed" } },
  setup: (props) => ({
    warnings: computed(() => props.findings.filter((own) => own.severity !== "note")),
    notes: computed(() => props.findings.filter((own) => own.severity === "note")),
  }),
  template: `
    <hw-findings :findings="warnings" :remedies="remedies" :command="command" />
    <slot />
    <details v-if="notes.length" class="decide-details">
      <summary>{{ title }} ({{ $f.counted(notes.length, "note") }})</summary>
      <hw-findings :findings="notes" :remedies="remedies" :command="command" />
    </details>`,
};
