// All that a screen imports. The components of Quasar and of components/ are global.

export * from "./vue.js";
export { currentAddress, go, link, place, useLinked } from "./address.js";
export { useAnswer } from "./answers.js";
export { change } from "./changes.js";
export { fit, isRunning } from "./fitting.js";
export { colours, escaped } from "./chart-theme.js";
export * from "./format.js";
export { loadStyle, whileBusy } from "./loading.js";
export { confirm, copy, notify, showCommand } from "./messages.js";
export { ask, download, Refusal } from "./server.js";
export { refresh, study } from "./study.js";
