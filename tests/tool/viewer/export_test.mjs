// The exported page, opened from a file with no server and no network.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
    assertStatistics,
    waitForLabels,
    launchBrowser,
    getJsonReport,
    runProgram,
    getScenarioCapture,
} from "./support.mjs";
import { waitForTimeline, waitForText, withPage } from "./support.mjs";

const browser = await launchBrowser();
after(() => browser.close());

function withExportedPage(name, args, callback) {
    runProgram(
        "zoe",
        "export",
        getScenarioCapture("game"),
        "--format",
        "html",
        "-o",
        name,
        ...args,
    );
    return withPage(browser, pathToFileURL(name), callback, { offline: true });
}

test("an export has the timeline, the spike's cause and the report's metrics", () =>
    withExportedPage("whole.html", [], async (page) => {
        await waitForTimeline(page);
        await page.keyboard.press("3");
        await assertStatistics(page, getJsonReport(getScenarioCapture("game")));
        await page.keyboard.press("n");
        await waitForText(page, ".causes", "load_chunk");
        const [zone] = await waitForLabels(page, "load_chunk");
        await page.mouse.click(zone.x + 4, zone.y);
        await waitForText(page, ".dock dd", "forest.pak");

        await page.keyboard.press("/");
        await page.keyboard.type("think");
        await waitForText(page, '[role="option"]', "12,000 calls");
        await page.keyboard.press("Enter");
        await waitForLabels(page, "think");
        await page.keyboard.press("5");
        await waitForText(page, ".message.error", "<script>window.injected=1</script>");
        assert.equal(await page.evaluate(() => window.injected), undefined);
        await page.keyboard.press("6");
        await waitForText(page, ".placeholder", "zoe view game.zoe");
        assert.equal(await page.locator(".notices").textContent(), "");
    }));

test("--min-time hides short zones in the timeline, but not in the statistics", () =>
    withExportedPage("long.html", ["--min-time", "1.5"], async (page) => {
        await waitForText(page, ".notices", "hides zones shorter than 1.50 ms");
        await page.keyboard.press("/");
        await page.keyboard.type("7\n");
        await waitForLabels(page, /^Frame 7$/);
        await waitForLabels(page, "physics");
        assert.ok(
            !(await waitForLabels(page, "")).some(({ text }) => ["cull", "input"].includes(text)),
        );
        await page.keyboard.press("Escape");
        await page.keyboard.press("3");
        await assertStatistics(page, getJsonReport(getScenarioCapture("game")));
    }));

test("over the --detail limit, the worst frames retain full detail and a notice appears", async () => {
    const args = ["export", getScenarioCapture("dense"), "-o", "small.html", "--detail", "0.3"];
    const { status, stderr } = spawnSync("zoe", args, { encoding: "utf8" });
    assert.equal(status, 0);
    assert.match(stderr, /too large.*worst frames? (is|are) in full/);
    assert.ok(statSync("small.html").size < 1 << 20);
    await withPage(browser, pathToFileURL("small.html"), async (page) => {
        await waitForText(page, ".notices", "too large");
        const [{ start_ns: worst }] = getJsonReport(getScenarioCapture("dense")).frames.worst;
        await page.goto(`${pathToFileURL("small.html")}#view=${worst}_${worst + 20_000}`);
        await waitForLabels(page, "particle");
        await page.goto(`${pathToFileURL("small.html")}#view=1000000_1020000`);
        await waitForText(page, ".status", "Open the capture with zoe view");
    });
});
