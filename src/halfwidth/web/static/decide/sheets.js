// Runs and recipes as a file. It comes with the answer, so it holds just what the screen shows.

const TYPES = { xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", csv: "text/csv" };

function save(name, suffix, base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: TYPES[suffix] }));
  Object.assign(document.createElement("a"), { href, download: `${name}.${suffix}` }).click();
  // The browser needs the address until the download has begun, and does not say when that is.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const DownloadButton = {
  props: { sheets: Object, name: String },
  setup: () => ({ save, KINDS: { xlsx: "Excel workbook", csv: "CSV file" } }),
  template: `
    <q-btn outline icon="download" label="Download" :aria-label="'Download the ' + name" aria-haspopup="menu">
      <q-menu auto-close>
        <q-item v-for="(label, suffix) in KINDS" clickable role="menuitem" @click="save(name, suffix, sheets[suffix])">
          <q-item-section>{{ label }}</q-item-section>
        </q-item>
      </q-menu>
    </q-btn>`,
};
