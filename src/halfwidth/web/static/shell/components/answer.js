// An answer of `useAnswer`: its figures, or the wait for them, or why there are none.

export const HwAnswer = {
  props: { of: { type: Object, required: true }, waiting: { type: String, default: "Working" } },
  template: `
    <div class="hw-answer" :aria-busy="of.waiting">
      <template v-if="of.error">
        <hw-findings v-if="of.findings.length" :findings="of.findings" />
        <hw-notice v-else kind="bad">{{ of.error }}</hw-notice>
      </template>
      <div v-else-if="of.shown" class="hw-stack" :class="{ 'hw-outdated': of.outdated }" :inert="of.outdated">
        <slot :value="of.shown" />
      </div>
      <div v-if="of.waiting && (of.outdated || !of.shown)" class="hw-waiting" :class="{ 'hw-over': of.shown }" role="status">
        <q-spinner color="primary" size="20px" /> {{ waiting }}…
      </div>
    </div>`,
};
