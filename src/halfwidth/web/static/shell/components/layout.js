// The parts from which a screen is laid out.

import { nameAndUnit } from "../format.js";
import { computed } from "../vue.js";

export const ICONS = { good: "check_circle", note: "info", warning: "warning", bad: "error" };

export const HwScreen = {
  props: { title: { type: String, required: true }, lead: String },
  template: `
    <div class="hw-screen">
      <div class="hw-screen-head">
        <div>
          <h1>{{ title }}</h1>
          <p v-if="lead" class="hw-quiet">{{ lead }}</p>
        </div>
        <div v-if="$slots.actions" class="hw-row"><slot name="actions" /></div>
      </div>
      <slot />
      <div v-if="$slots.next" class="hw-next"><slot name="next" /></div>
    </div>`,
};

export const HwCard = {
  props: { title: String, hint: String },
  template: `
    <div class="hw-card">
      <div v-if="title || $slots.actions" class="hw-card-head">
        <div>
          <h2 v-if="title">{{ title }}</h2>
          <p v-if="hint" class="hw-quiet">{{ hint }}</p>
        </div>
        <div v-if="$slots.actions" class="hw-row"><slot name="actions" /></div>
      </div>
      <slot />
    </div>`,
};

export const HwEmpty = {
  props: { icon: { type: String, default: "science" }, title: { type: String, required: true } },
  template: `
    <div class="hw-empty">
      <q-icon :name="icon" />
      <h2>{{ title }}</h2>
      <div class="hw-quiet"><slot /></div>
      <div v-if="$slots.actions" class="hw-row"><slot name="actions" /></div>
    </div>`,
};

export const HwNotice = {
  props: { kind: { type: String, default: "note" }, title: String, icon: String },
  setup: () => ({ ICONS }),
  template: `
    <div class="hw-notice" :class="'hw-' + kind" :role="kind === 'bad' ? 'alert' : undefined">
      <div class="hw-notice-text">
        <q-icon :name="icon ?? ICONS[kind]" /><strong v-if="title">{{ title + " " }}</strong><slot />
      </div>
      <div v-if="$slots.actions" class="hw-row"><slot name="actions" /></div>
    </div>`,
};

export const HwName = {
  props: { name: { type: String, required: true } },
  setup: (props) => ({ parts: computed(() => nameAndUnit(props.name)) }),
  template: `
    <span class="hw-name" :title="name">
      <span>{{ parts.name }}</span><span v-if="parts.unit" class="hw-unit">{{ " (" + parts.unit + ")" }}</span>
    </span>`,
};

export const HwStat = {
  props: { label: String, value: [String, Number], unit: String, hint: String, kind: String },
  template: `
    <div class="hw-stat" :class="kind && 'hw-' + kind" role="group" :aria-label="label">
      <div class="hw-stat-label">{{ label }}</div>
      <div class="hw-stat-value">{{ value }}<span v-if="unit" class="hw-unit">{{ unit === "%" ? unit : " " + unit }}</span></div>
      <div v-if="hint || $slots.default" class="hw-quiet">{{ hint }}<slot /></div>
    </div>`,
};
