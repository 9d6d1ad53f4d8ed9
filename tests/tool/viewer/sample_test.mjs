// Real recordings of the Vulkan sample, whose deliberate hitch loads terrain.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
    waitForUrlState,
    assertStatistics,
    assertTime,
    readProperty,
    waitForLabels,
} from "./support.mjs";
import {
    launchBrowser,
    getJsonReport,
    readTableRows,
    runProgram,
    startViewer,
    waitForText,
    startProcess,
    withPage,
} from "./support.mjs";

const HITCH_FRAME = 74;
const browser = await launchBrowser();
after(() => browser.close());

const makeSampleArguments = (frames) => [
    "--headless",
    "--size",
    "160x90",
    "--frames",
    String(frames),
];
runProgram("zoe", "record", "-o", "sample.zoe", "--", "vulkan_frames", ...makeSampleArguments(100));
const fullReport = getJsonReport("sample.zoe");

// On a busy machine other frames may be slower still, so the hitch is found by its number.
async function assertHitchIsExplained(page) {
    await assertStatistics(page, fullReport);
    await waitForText(page, ".track", "GPU");
    await page.keyboard.press("1");
    await page.getByRole("button", { name: `Frame ${HITCH_FRAME}`, exact: true }).click();
    await waitForText(page, ".causes li", "load terrain");
    await waitForText(page, ".causes li", "flock.c:");
    const frame = fullReport.frames.worst.find(({ number }) => number === HITCH_FRAME);
    assertTime(await readProperty(page, "GPU busy"), frame.gpu_busy_ns);

    const [zone] = await waitForLabels(page, "load terrain");
    await page.mouse.click(zone.x + 4, zone.y);
    await waitForText(page, ".dock dd", "flock.c");
    const { span } = await waitForUrlState(page, (urlState) => urlState.zone);
    await page.mouse.wheel(0, -300);
    await waitForUrlState(page, (urlState) => urlState.span < span);
    await page.keyboard.press("/");
    await page.keyboard.type("main pass");
    await waitForText(page, '[role="option"]', "GPU  100 calls");
}

test("the page finds the hitch, and agrees with zoe report", async (t) => {
    const { address } = await startViewer(t, ["sample.zoe"]);
    await withPage(browser, `${address}#panel=statistics`, assertHitchIsExplained);
});

test("the export finds the hitch, and agrees with zoe report", () => {
    runProgram("zoe", "export", "sample.zoe", "-o", "sample.html");
    return withPage(
        browser,
        `${pathToFileURL("sample.html")}#panel=statistics`,
        assertHitchIsExplained,
    );
});

test("the running sample can be watched, and compared with the capture", async (t) => {
    const sample = startProcess("vulkan_frames", makeSampleArguments(1_000_000));
    t.after(sample.stop);
    const { address } = await startViewer(t, ["--compare", "sample.zoe"]);
    await withPage(browser, address, async (page) => {
        await waitForText(page, ".badge", "Live");
        await waitForText(page, ".track", "GPU");
        await page.keyboard.press("6");
        const [typical] = await readTableRows(page.locator(".dock table").first());
        assert.equal(typical.name, "Frame, typical");
        await waitForText(page, ".dock td", "main pass");
    });
});
