// A place to drop a file, or to choose one.

import { ref } from "../vue.js";

export const HwDrop = {
  props: { label: { type: String, required: true }, accept: String, hint: String, disable: Boolean },
  emits: ["file"],
  setup(props, { emit }) {
    const input = ref(null), isOver = ref(false);

    function take([file]) {
      isOver.value = false;
      if (file && !props.disable) emit("file", file);
      // Otherwise the same file could not be chosen again once it has been corrected.
      input.value.value = "";
    }

    return { input, isOver, take };
  },
  template: `
    <div class="hw-drop" :class="{ 'hw-over': isOver }" @dragover.prevent="isOver = true" @dragleave="isOver = false"
      @drop.prevent.stop="take($event.dataTransfer.files)">
      <q-icon name="upload_file" />
      <div>{{ label }}</div>
      <q-btn outline label="Choose a file" :loading="disable" @click="input.click()" />
      <div v-if="hint" class="hw-quiet">{{ hint }}</div>
      <input ref="input" type="file" hidden :accept="accept" :aria-label="label" @change="take($event.target.files)">
    </div>`,
};
