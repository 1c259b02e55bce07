// Starting the page.

import * as components from "./components/index.js";
import * as format from "./format.js";
import { Frame } from "./frame.js";
import { loadScript } from "./loading.js";
import { notify } from "./messages.js";
import { refresh } from "./study.js";
import * as Vue from "./vue.js";

const FIELD = { outlined: true, dense: true, hideBottomSpace: true };
// So that each control looks the same on every screen.
const DEFAULTS = {
  QBtn: { unelevated: true, noCaps: true, ripple: false },
  QBtnDropdown: { unelevated: true, noCaps: true, ripple: false },
  QBtnToggle: { unelevated: true, noCaps: true, ripple: false },
  QInput: FIELD,
  QSelect: { ...FIELD, optionsDense: true, behavior: "menu" },
  QFile: FIELD,
  QTable: { flat: true },
  QTabs: { noCaps: true },
};

function setDefaults(component, values) {
  for (const [name, value] of Object.entries(values)) {
    const declared = component.props[name];
    const isType = typeof declared === "function" || Array.isArray(declared);
    component.props[name] = { ...(isType ? { type: declared } : declared), default: value };
  }
}

// Quasar's script looks for Vue under this name.
window.Vue = Vue;
await Promise.all([loadScript("lib/quasar.js"), refresh()]);
for (const [name, values] of Object.entries(DEFAULTS)) setDefaults(window.Quasar[name], values);

const app = Vue.createApp(Frame).use(window.Quasar);
for (const [name, component] of Object.entries(components)) app.component(name, component);
app.config.globalProperties.$f = format;
app.config.errorHandler = (error) => {
  console.error(error);
  notify("A part of this page has failed, so it may be incomplete. Reload the page.", "bad");
};
app.mount("#app");

// A file that is dropped beside its place would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  window.addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
