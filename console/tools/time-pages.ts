// Times every page of a running hub, and fails if one is too slow. See docs/console.md.
import { launch, logIn, ready, watchedPage } from "../test/rig/browser";
import { everyPage } from "../test/rig/tour";

const [limitMs, loads] = [500, 3];
const [url, name, ...morePaths] = process.argv.slice(2);
const password = process.env.BITWEEN_PASSWORD;
if (!url || !name || !password) {
  console.error("usage: BITWEEN_PASSWORD=... npm run time-pages -- URL NAME [PATH...]");
  process.exit(2);
}

const browser = await launch();
try {
  const { page, complaints } = await watchedPage(browser, new URL(url).origin);
  await logIn(page, name, password);
  console.log("median  worst  (ms)");
  for (const path of [...(await everyPage(page)), ...morePaths]) {
    const times: number[] = [];
    while (times.length < loads) {
      await page.goto(path, { waitUntil: "commit" });
      times.push(Math.round(await ready(page)));
    }
    times.sort((a, b) => a - b);
    const isSlow = times[loads >> 1] > limitMs;
    const failed = complaints.splice(0)[0];
    console.log(
      String(times[loads >> 1]).padStart(6),
      String(times.at(-1)).padStart(6),
      "",
      path,
      isSlow ? "SLOW" : "",
      failed ?? "",
    );
    if (isSlow || failed) process.exitCode = 1;
  }
} finally {
  await browser.close();
}
