import axe from "axe-core";
import type { Page } from "playwright-core";

/** Evaluated rather than added as a script, so that the content security policy stays in force. */
export async function seriousFindings(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const violations = await page.evaluate<axe.Result[]>(
    `axe.run({ resultTypes: ["violations"], preload: false }).then((all) => all.violations)`,
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${page.url()}: ${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
}
