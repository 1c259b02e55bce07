// Findings, warnings first, each with its remedies as controls.

import { change } from "../changes.js";
import { notify } from "../messages.js";
import { study } from "../study.js";
import { computed } from "../vue.js";

export const HwFindings = {
  props: {
    findings: { type: Array, required: true },
    /** By argument, a function that takes its value. Any other remedy changes the study's settings. */
    remedies: { type: Object, default: () => ({}) },
    /** Whether to offer no remedy but those. */
    ownOnly: Boolean,
    /** The command whose settings a remedy changes. */
    command: { type: String, default: "fit" },
  },
  emits: ["applied"],
  setup(props, { emit }) {
    const kindOf = (finding) => (["note", "warning"].includes(finding.severity) ? finding.severity : "bad");
    const sorted = computed(() => props.findings.toSorted((a, b) => (a.severity === "note") - (b.severity === "note")));
    const namesOf = (remedy) => [...Object.keys(remedy.arguments), ...(remedy.ask ? [remedy.ask.name] : [])];
    const isHandled = (remedy) => namesOf(remedy).every((name) => name in props.remedies);
    const offered = (finding) => (finding.remedies ?? []).filter((remedy) => isHandled(remedy) || !(study.readOnly || props.ownOnly));

    async function apply(remedy, given) {
      if (isHandled(remedy)) {
        for (const [name, value] of Object.entries(given)) props.remedies[name](value);
      } else if (await change("remedy", { arguments: given, command: props.command }, { undo: remedy.label })) {
        notify("Saved in the study's settings.");
        emit("applied");
      }
    }

    return { apply, kindOf, offered, sorted };
  },
  template: `
    <div v-if="findings.length" class="hw-findings">
      <hw-notice v-for="finding in sorted" :kind="kindOf(finding)">
        {{ finding.message }} {{ finding.cure }}
        <template #actions>
          <slot :finding="finding" />
          <hw-remedy v-for="remedy in offered(finding)" :key="remedy.label" :remedy="remedy" @chosen="apply(remedy, $event)" />
        </template>
      </hw-notice>
    </div>`,
};
