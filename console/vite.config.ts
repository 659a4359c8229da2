import { defineConfig } from "vite";

const hub = process.env.BITWEEN_URL ?? "http://127.0.0.1:8080";
// The hub refuses a change whose Origin is not its Host.
const toHub = { target: hub, changeOrigin: false };

export default defineConfig({
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The first versions with light-dark().
    target: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
  },
  server: { proxy: { "/api/": toHub, "/auth/": toHub } },
});
