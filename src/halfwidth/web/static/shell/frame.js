// The frame around every screen: the navigation, the banners and the last command.

import { link, place } from "./address.js";
import { Banners } from "./banners.js";
import { pending } from "./loading.js";
import { command, copy } from "./messages.js";
import { load, screens, sections } from "./sections.js";
import { connection } from "./server.js";
import { study } from "./study.js";
import { computed, reactive, ref, watch, watchEffect } from "./vue.js";

const Missing = {
  props: { what: String },
  setup: () => ({ link }),
  template: `
    <hw-empty v-if="what === 'sheet'" icon="table_chart" title="This screen needs your data">
      Bring in a sheet with a row for each run, and a column for each input and result.
      <template #actions><q-btn color="primary" label="Add data" :href="link('data')" /></template>
    </hw-empty>
    <hw-empty v-else icon="verified" title="This screen needs a model">
      A model learns from your sheet how the results follow from the inputs, and how sure that is.
      <template #actions><q-btn color="primary" label="Go to the model" :href="link('model')" /></template>
    </hw-empty>`,
};

export const Frame = {
  components: { Banners, Missing },
  setup() {
    const main = ref(null), lastOpened = reactive({});
    const first = computed(() => sections.value.find((own) => own.id === "model" && study.model) ?? sections.value[0]);
    const section = computed(() => sections.value.find((own) => own.id === place.section) ?? first.value);
    const tabs = computed(() => screens[section.value?.id]);
    const screen = computed(() => tabs.value?.find((own) => own.id === place.screen) ?? tabs.value?.[0]);
    const path = computed(() => screen.value && `${section.value.id}/${screen.value.id}`);
    const missing = computed(() => {
      const needed = screen.value?.needs;
      if (!needed || study.versions[needed]) return null;
      return study.versions.sheet ? "model" : "sheet";
    });

    // The address then names the section, so that the first fit does not move the page.
    watch(() => [section.value, place.section], () => section.value && (place.section = section.value.id), { immediate: true });
    watch(section, (own) => own && load(own.id), { immediate: true });
    watch(section, () => (command.value = null));
    watch(path, () => {
      if (path.value) lastOpened[section.value.id] = path.value;
      window.scrollTo(0, 0);
    });
    watchEffect(() => {
      document.title = [screen.value?.label, study.name, "halfwidth"].filter(Boolean).join(" · ");
    });
    const reload = () => location.reload();
    return {
      main, lastOpened, sections, section, tabs, screen, path, missing, study, connection, pending, command, copy, link, reload,
    };
  },
  template: `
    <div class="hw-frame" :data-pending="pending">
      <header class="hw-side">
        <button class="hw-skip" @click="main.focus()">Skip to the screen</button>
        <div class="hw-brand"><img src="static/shell/logo.svg" alt="" width="26" height="26"> halfwidth</div>
        <div v-if="study.name" class="hw-study" :title="study.folder">{{ study.name }}</div>
        <nav aria-label="Sections">
          <a v-for="own in sections" :key="own.id" :href="link(lastOpened[own.id] ?? own.id)"
            :aria-current="own === section ? 'page' : undefined">
            <q-icon :name="own.icon" />{{ own.label }}
          </a>
        </nav>
      </header>
      <main ref="main" tabindex="-1">
        <div class="hw-busy" :class="{ 'hw-on': pending > 0 }"></div>
        <nav v-if="tabs?.length > 1" class="hw-tabs" :aria-label="section.label">
          <a v-for="own in tabs" :key="own.id" :href="link(section.id + '/' + own.id)"
            :aria-current="own === screen ? 'page' : undefined">{{ own.label }}</a>
        </nav>
        <Banners />
        <div class="hw-content" :class="{ 'hw-outdated': connection.isLost }" :inert="connection.isLost">
          <hw-empty v-if="tabs === null" icon="cloud_off" title="This screen could not be loaded">
            <template #actions><q-btn color="primary" label="Reload the page" @click="reload" /></template>
          </hw-empty>
          <Missing v-else-if="missing" :what="missing" />
          <KeepAlive>
            <component v-if="screen && !missing" :is="screen.component" :key="path" />
          </KeepAlive>
        </div>
        <section v-if="command" class="hw-command" aria-label="The same on the command line">
          <span>As a command</span>
          <code tabindex="0">{{ command }}</code>
          <q-btn flat dense round size="sm" icon="content_copy" aria-label="Copy the command" @click="copy(command)" />
          <q-btn flat dense round size="sm" icon="close" aria-label="Hide the command" @click="command = null" />
        </section>
      </main>
    </div>`,
};
