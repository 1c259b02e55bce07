// The results that a run gives, while there is no sheet to name them.

import { change, computed, link } from "../shell/kit.js";
import { addRow, Choice, FormRow, NameField } from "./fields.js";
import { newAim, question } from "./question.js";
import { renameEverywhere } from "./renaming.js";
import { asOptions, stemOf } from "./words.js";

const KINDS = [{ value: false, label: "A number" }, { value: true, label: "Pass or fail" }];

export const ResultsForm = {
  components: { Choice, FormRow, NameField },
  setup() {
    const aimsOn = (name) => question.form.aims.filter((aim) => aim.what === name);
    const isPassFail = (name) => aimsOn(name).some((aim) => aim.passes !== null);

    function setKind(name, passes) {
      for (const aim of aimsOn(name)) Object.assign(aim, newAim(name), { at: aim.at, passes: passes || null });
    }

    function rename(index, name) {
      const { form } = question;
      renameEverywhere(form.results[index], name);
      form.results[index] = name;
      if (name && !aimsOn(name).length) form.aims.push(newAim(name));
    }

    function remove(index) {
      const [name] = question.form.results.splice(index, 1);
      if (!question.form.results.includes(name)) question.form.aims = question.form.aims.filter((aim) => aim.what !== name);
    }

    const add = () => addRow(question.form.results, "", "results");
    const columns = computed(() => asOptions(question.known.inputs.map((own) => own.name)));
    const makeResult = (column) => change("sheet/column", { column, role: "target" }, { undo: "Make a column a result" });
    return { question, KINDS, isPassFail, setKind, rename, remove, add, columns, makeResult, link, stemOf };
  },
  template: `
    <div v-if="question.hasData" class="decide-rows">
      <p>The sheet does not say which of its columns was measured.</p>
      <Choice :model-value="null" :options="columns" label="Column of results" class="decide-narrow" @update:model-value="makeResult" />
    </div>
    <div v-else class="decide-rows">
      <FormRow v-for="(name, index) in question.form.results" part="results" :index="index"
        :label="'Result ' + (index + 1)" @remove="remove(index)">
        <NameField :model-value="name" example="yield" @update:model-value="rename(index, $event)" />
        <Choice :model-value="isPassFail(name)" :options="KINDS" label="Measured as" class="decide-way" :disable="!name"
          @update:model-value="setKind(name, $event)" />
      </FormRow>
      <p v-if="!question.form.results.length" class="hw-quiet">
        None yet. A result is anything that you measure after a run: a yield, a strength, a pass or a fail.
      </p>
      <div class="hw-row"><q-btn outline icon="add" label="Add a result" @click="add" /></div>
    </div>`,
};
