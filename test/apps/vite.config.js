import { readdirSync } from "node:fs";
import { join } from "node:path";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";

// The tests work on a copy of src, which they may edit.
const root = process.env.APPS_ROOT;
const pages = readdirSync(root).filter((name) => name.endsWith(".html"));

export default {
  root,
  cacheDir: join(root, ".vite"),
  plugins: [react(), vue()],
  build: { rollupOptions: { input: pages.map((name) => join(root, name)) } },
  optimizeDeps: { entries: ["react.html"] },
  server: { host: "127.0.0.1", strictPort: true, proxy: { "/api/": process.env.APPS_BACKEND } },
};
