import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: {
    assetsDir: "",
    rolldownOptions: { input: "benchmark/bare.ts", output: { entryFileNames: "bare.js" } },
  },
});
