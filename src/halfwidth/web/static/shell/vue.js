// Vue, from its installed package.

export * from "../../lib/vue.js";
