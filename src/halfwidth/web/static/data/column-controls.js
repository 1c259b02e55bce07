// The menus for a column's role and kind, and the question about a result that was only guessed.

import { computed } from "../shell/kit.js";
import { declare, kindText, roleLabel } from "./reading.js";

export const ColumnMenu = {
  props: { reading: Object, column: Object, what: String, hideLabel: Boolean },
  setup(props) {
    const isRole = props.what === "role", label = isRole ? "Role" : "Kind";
    const options = computed(() => (isRole ? props.reading.roles : props.reading.kinds));
    const shown = computed(() => (isRole ? roleLabel(props.reading, props.column) : kindText(props.column)));
    return { declare, label, options, shown };
  },
  template: `
    <q-select class="data-menu" :model-value="shown" :options="options" :label="hideLabel ? undefined : label"
      :aria-label="hideLabel ? label + ' of ' + column.name : label" popup-content-class="data-options"
      @update:model-value="declare(column.name, what, $event.value)">
      <template #option="{ itemProps, opt }">
        <q-item v-bind="itemProps" :aria-label="opt.label" :aria-description="opt.help">
          <q-item-section>
            <q-item-label>{{ opt.label }}</q-item-label>
            <q-item-label v-if="opt.help" caption>{{ opt.help }}</q-item-label>
          </q-item-section>
        </q-item>
      </template>
    </q-select>`,
};

export const TargetQuestion = {
  props: { reading: Object },
  setup(props) {
    const guessed = computed(() => props.reading.columns.find((own) => own.guessed));
    const isOpen = computed(() => guessed.value || !props.reading.columns.some((own) => own.role === "target"));
    return { declare, guessed, isOpen };
  },
  template: `
    <hw-notice v-if="isOpen" icon="help" title="Which result do you want to predict?">
      <template v-if="guessed">“{{ guessed.name }}” is the last column of numbers. You can add others later.</template>
      <template #actions>
        <q-btn v-if="guessed" color="primary" label="Yes, that one" @click="declare(guessed.name, 'role', 'target')" />
        <q-btn-dropdown outline :label="guessed ? 'Another column' : 'Choose a column'" :toggle-aria-label="guessed ? 'Another column' : 'Choose a column'">
          <q-list dense role="menu">
            <q-item v-for="own in reading.columns" :key="own.name" clickable v-close-popup role="menuitem" @click="declare(own.name, 'role', 'target')">
              <q-item-section>{{ own.name }}</q-item-section>
            </q-item>
          </q-list>
        </q-btn-dropdown>
      </template>
    </hw-notice>`,
};
