// Findings, warnings first, each with its remedies as controls.

import { computed } from "../vue.js";

/** The slot adds controls to a finding. All else is as for hw-remedies. */
export const HwFindings = {
  props: { findings: { type: Array, required: true }, remedies: Object, ownOnly: Boolean, command: String },
  emits: ["applied"],
  setup(props) {
    const kindOf = (finding) => (["note", "warning"].includes(finding.severity) ? finding.severity : "bad");
    const rank = ({ severity, remedies }) => (severity !== "note" ? 0 : remedies?.length ? 1 : 2);
    const sorted = computed(() => props.findings.toSorted((a, b) => rank(a) - rank(b)));
    return { kindOf, sorted };
  },
  template: `
    <div v-if="findings.length" class="hw-findings">
      <hw-notice v-for="finding in sorted" :kind="kindOf(finding)">
        <span class="hw-lines">{{ finding.message }}</span> {{ finding.cure }}
        <template #actions>
          <slot :finding="finding" />
          <hw-remedies :offers="finding.remedies" :remedies="remedies" :own-only="ownOnly" :command="command" @applied="$emit('applied')" />
        </template>
      </hw-notice>
    </div>`,
};
