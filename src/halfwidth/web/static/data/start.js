// The first screen of a study that has no sheet.

import { change, link, ref } from "../shell/kit.js";
import { Intake } from "./intake.js";

export const Start = {
  components: { Intake },
  setup() {
    const isLoading = ref(false);

    async function openExample() {
      isLoading.value = true;
      await change("example");
      isLoading.value = false;
    }

    return { isLoading, link, openExample };
  },
  template: `
    <hw-screen class="data-start" title="Start with your runs"
      lead="Bring the sheet that you already keep, tidy or not: a row for each run, a column for each input and result.">
      <hw-card><Intake offer-folder /></hw-card>
      <div class="data-ways">
        <hw-card title="No runs yet?">
          <p class="hw-quiet">Say what you can vary and what you want, and get a plan for the first runs.</p>
          <div><q-btn outline label="Plan the first runs" :href="link('decide/goal')" /></div>
        </hw-card>
        <hw-card title="Just looking?">
          <p class="hw-quiet">Fill this study with an example, and follow it from the sheet to a recipe.</p>
          <div><q-btn outline label="Open the example" :loading="isLoading" @click="openExample" /></div>
        </hw-card>
      </div>
    </hw-screen>`,
};
