// The sections of the app, in the order of a study. Each has a folder, whose screens.js lists its tabs.

import { whileBusy } from "./loading.js";
import { study } from "./study.js";
import { computed, shallowReactive } from "./vue.js";

const ALL = [
  { id: "data", label: "Data", icon: "table_chart" },
  { id: "model", label: "Model", icon: "verified" },
  { id: "explore", label: "Explore", icon: "insights", readOnly: true },
  { id: "decide", label: "Decide", icon: "flag", readOnly: true },
  { id: "knowledge", label: "Knowledge", icon: "functions" },
];

const isOffered = (own) => own.readOnly || !study.readOnly;

export const sections = computed(() => (study.isKnown ? ALL.filter(isOffered) : []));

/** By section, once it is loaded: its screens, or null if they could not be loaded. */
export const screens = shallowReactive({});

export async function load(section) {
  try {
    screens[section] ??= (await whileBusy(import(`../${section}/screens.js`))).default.filter(isOffered);
  } catch (error) {
    screens[section] = null;
    throw error;
  }
}
