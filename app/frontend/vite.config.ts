import { readdirSync } from "node:fs";
import { defineConfig } from "vite";

// Every file in src/pages is an entry; a template loads one with {{ bundle("name") }}.
const entries = readdirSync("src/pages").map((file) => `src/pages/${file}`);

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: {
    outDir: "../static",
    emptyOutDir: true,
    manifest: "manifest.json",
    reportCompressedSize: false,
    chunkSizeWarningLimit: 4000,
    assetsInlineLimit: 0,
    rolldownOptions: { input: entries },
  },
});
