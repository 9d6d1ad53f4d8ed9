// Jobs, locks, fibers, thumbnails, allocations and samples, from a real recording.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
    assertTime,
    readProperty,
    waitForLabels,
    launchBrowser,
    readTableRows,
    runProgram,
} from "./support.mjs";
import { startViewer, waitForTimeline, waitForText, withPage } from "./support.mjs";

const browser = await launchBrowser();
after(() => browser.close());
runProgram("zoe", "record", "-o", "engine.zoe", "--", "viewer_engine");
const { address } = await startViewer({ after }, ["engine.zoe"]);

async function searchAndSelect(page, text) {
    await waitForTimeline(page);
    await page.keyboard.press("/");
    await page.keyboard.type(text);
    await waitForText(page, '[role="option"]', text);
    await page.keyboard.press("Enter");
}

async function followLink(page, kind, name) {
    await page.locator(`dt:text-is("${kind}") + dd`).getByRole("button", { name }).click();
    await waitForText(page, ".dock h2", name);
}

/** The red channel of a thumbnail scaled to one pixel, from 0 to 255. */
function measureBrightness(image) {
    return image.evaluate(async (element) => {
        await element.decode();
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.drawImage(element, 0, 0, 1, 1);
        return context.getImageData(0, 0, 1, 1).data[0];
    });
}

test("a slow frame names the lock's holder, and links to it", () =>
    withPage(browser, address, async (page) => {
        await searchAndSelect(page, "30");
        await waitForText(page, ".dock p", "for the lock world, held by save game on worker");
        await page.locator(".dock p").getByRole("button", { name: "save game" }).click();
        await waitForText(page, ".dock dd", "worker");
        await searchAndSelect(page, "world");
        await followLink(page, "Held by", "save game");
    }));

test("links connect a wait, its job and the zone that queued the job", () =>
    withPage(browser, address, async (page) => {
        await searchAndSelect(page, "wait for skinning");
        await followLink(page, "Waited for", "skin meshes");
        const start = await readProperty(page, "Start");
        await followLink(page, "Queued by", "dispatch");
        await followLink(page, "Queued", "skin meshes");
        assert.equal(await readProperty(page, "Start"), start);
    }));

test("thousands of fibers add no tracks, and a slice links to the next slice", () =>
    withPage(browser, address, async (page) => {
        await searchAndSelect(page, "plan route");
        await waitForText(page, ".dock dd", "scripts");
        assert.equal(await page.locator('.track[data-track^="t"]').count(), 2);
        assert.equal(await readProperty(page, "Ends"), "suspended");
        const first = await readProperty(page, "Total");
        await followLink(page, "Resumes", "plan route");
        assert.equal(await readProperty(page, "Ran earlier"), first);
        assert.equal(await readProperty(page, "Track"), "worker");
    }));

test("a frame's tooltip shows its thumbnail, or the latest earlier one", () =>
    withPage(browser, address, async (page) => {
        await waitForTimeline(page);
        const strip = await page.locator(".strip canvas").boundingBox();
        for (const [frame, thumbnailFrame, expectedBrightness] of [
            [20, 20, 0],
            [30, 30, 255],
            [25, 20, 0],
        ]) {
            await page.mouse.move(strip.x + (strip.width * (frame + 0.5)) / 40, strip.y + 40);
            const image = page
                .locator(".tooltip")
                .getByAltText(`Thumbnail of frame ${thumbnailFrame}`);
            assert.ok(Math.abs((await measureBrightness(image)) - expectedBrightness) < 8);
        }
    }));

test("the statistics have allocations, and the timeline the process's counters", () =>
    withPage(browser, `${address}#panel=statistics`, async (page) => {
        const rows = await readTableRows(page.locator(".sheet table"));
        const { Allocations, Allocated } = rows.find(({ name }) => name === "dispatch");
        assert.deepEqual([Allocations, Allocated], ["40", "40.0 KiB"]);
        await page.getByPlaceholder("Filter tracks").fill("resident");
        await page.waitForFunction(() =>
            document.querySelector(".timeline canvas").labels.some(({ text }) => /iB$/.test(text)),
        );
    }));

test("an export includes the slow frame's lock holder and thumbnail", async () => {
    runProgram("zoe", "export", "engine.zoe", "-o", "engine.html");
    await withPage(browser, pathToFileURL("engine.html"), async (page) => {
        await searchAndSelect(page, "30");
        await waitForText(page, ".dock p", "held by save game");
        assert.ok((await measureBrightness(page.locator(".dock img"))) > 247);
    });
});

test("the flame graph of samples matches the folded export", async (t) => {
    runProgram("zoe", "record", "--sample", "-o", "sampled.zoe", "--", "viewer_engine");
    const sampled = await startViewer(t, ["sampled.zoe"]);
    await withPage(browser, `${sampled.address}#panel=flame`, async (page) => {
        await page.getByRole("button", { name: "Samples" }).click();
        await waitForLabels(page, "crunch_numbers", ".flame");
        const [zone] = await waitForLabels(page, "save game", ".flame");
        await page.mouse.move(zone.x + 4, zone.y);
        await waitForText(page, ".tooltip", "save game");
        const folded = runProgram("zoe", "export", "--format", "folded", "sampled.zoe").split("\n");
        const lines = folded.filter((line) => line.includes("save game"));
        const total = lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
        assertTime(await readProperty(page, "Total", ".tooltip"), total);
    });
});
