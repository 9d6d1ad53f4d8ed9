// The panels, in a real browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
    assertStatistics,
    assertTime,
    readProperty,
    waitForLabels,
    launchBrowser,
    getJsonReport,
} from "./support.mjs";
import {
    waitForUrlState,
    readTableRows,
    getScenarioCapture,
    startViewer,
    waitForTimeline,
    waitForText,
    withPage,
} from "./support.mjs";

const browser = await launchBrowser();
after(() => browser.close());
const { address } = await startViewer({ after }, [getScenarioCapture("game")]);
const fullReport = getJsonReport(getScenarioCapture("game"));

test("the metrics match zoe report, for the capture and for a frame", () =>
    withPage(browser, address, async (page) => {
        const [times] = await readTableRows(page.locator(".dock table").first());
        assertTime(times.Median, fullReport.frames.p50_ns);
        assertTime(times.p99, fullReport.frames.p99_ns);
        assertTime(times.Worst, fullReport.frames.max_ns);
        await page.keyboard.press("3");
        await assertStatistics(page, fullReport);

        const waitForFirstRow = async (name) => {
            await waitForText(page, ".sheet tbody tr:first-child", name);
        };
        await page.getByRole("button", { name: "Calls" }).click();
        await waitForFirstRow("think");
        await page.getByRole("button", { name: "Longest" }).click();
        await waitForFirstRow("simulate");
        await page.getByRole("button", { name: "Longest" }).click();
        await waitForFirstRow("think");

        await page.getByRole("tab", { name: "Frame", exact: true }).click();
        await page.getByRole("button", { name: "Frame 200" }).click();
        await waitForText(page, ".causes li", "+40.0 msload_chunk");
        await waitForText(page, ".dock .message", "cache miss: forest");
        assertTime(await readProperty(page, "Time"), fullReport.frames.max_ns);
        await page.keyboard.press("3");
        await assertStatistics(page, getJsonReport(getScenarioCapture("game"), "--frames", "200"));
    }));

test("a zone's histogram links to its longest call, with its children and rank", () =>
    withPage(browser, `${address}#panel=statistics`, async (page) => {
        const simulate = fullReport.zones.find(({ name }) => name === "simulate");
        await page.getByRole("button", { name: "simulate" }).click();
        await page.locator(".histogram").waitFor();
        await page.getByRole("button", { name: "Worst" }).click();
        await waitForText(page, ".dock h2", "300 calls; this one is the longest");
        assertTime(await readProperty(page, "Total"), simulate.max_ns);
        assertTime(await readProperty(page, "Self"), 200_000);
        assert.equal(await readProperty(page, "Source"), "src/game.c:42");
        const children = await readTableRows(page.locator(".dock table"));
        assert.deepEqual(
            children.map((row) => `${row.Calls} ${row.name}`),
            ["1 load_chunk", "1 physics", "40 think"],
        );

        // When zoomed out, the short children are merged, so the server counts them.
        const { zone, kind } = await waitForUrlState(page, (urlState) =>
            urlState.zone?.includes("_0_"),
        );
        await page.goto(`${address}#panel=zone&zone=${zone}&kind=${kind}&view=0_2600000000`);
        await page.reload();
        assert.deepEqual(await readTableRows(page.locator(".dock table")), children);
    }));

test("the flame graph zooms to the clicked box", () =>
    withPage(browser, `${address}#panel=flame`, async (page) => {
        const [render] = await waitForLabels(page, "render", ".flame");
        await page.mouse.move(render.x + 4, render.y);
        await waitForText(page, ".tooltip", "render");
        assertTime(
            await readProperty(page, "Total", ".tooltip"),
            fullReport.zones.find(({ name }) => name === "render").total_ns,
        );
        await page.mouse.click(render.x + 4, render.y);
        await waitForLabels(page, "submit", ".flame");
        assert.ok(
            !(await waitForLabels(page, "", ".flame")).some(({ text }) => text === "physics"),
        );
    }));

test("messages can be searched, and link to their time", () =>
    withPage(browser, `${address}#panel=messages&view=0_10000000`, async (page) => {
        await waitForText(page, ".message", "level loaded");
        await page.getByPlaceholder("Search messages").fill("CACHE");
        await page.locator(".message", { hasText: "level loaded" }).waitFor({ state: "detached" });
        await page.locator(".message button").click();
        await waitForLabels(page, "cache miss: forest");
    }));

test("a name that contains a script tag is never parsed as HTML", () =>
    withPage(browser, address, async (page) => {
        const name = fullReport.zones.find((zone) => zone.name.includes("<script>")).name;
        await waitForTimeline(page);
        await page.keyboard.press("/");
        await page.keyboard.type("<script>");
        await waitForText(page, '[role="option"]', name);
        await page.keyboard.press("Enter");
        await waitForText(page, ".dock h2", name);
        const [label] = await waitForLabels(page, "</script>");
        await page.mouse.move(label.x + 4, label.y);
        await waitForText(page, ".tooltip", name);
        await waitForUrlState(page, ({ kind }) => kind === `cpu_${name}`);
        await page.reload();
        await waitForText(page, ".dock h2", name);
        await page.keyboard.press("5");
        await waitForText(page, ".message.error", name);
        assert.equal(await page.locator("script, img").count(), 1);
        assert.equal(await page.evaluate(() => window.injected), undefined);
    }));

test("a comparison names the regressed zone, and accepts another baseline", async (t) => {
    const slower = await startViewer(t, [
        getScenarioCapture("slower"),
        "--compare",
        getScenarioCapture("game"),
    ]);
    await withPage(browser, `${slower.address}#panel=compare`, async (page) => {
        await waitForText(page, ".dock h2 .worse", "Regression");
        const [worst] = await readTableRows(page.locator(".dock table").last());
        assert.equal(worst.name, "physics");
        assert.match(worst.Change, /^\+66\.\d% worse/);

        const chooseFile = async (file) => {
            const chooser = page.waitForEvent("filechooser");
            await page.getByRole("button", { name: "Change…" }).click();
            await (await chooser).setFiles(file);
        };
        await chooseFile({
            name: "notes.zoe",
            mimeType: "text/plain",
            buffer: Buffer.from("text"),
        });
        await waitForText(page, ".toast", "notes.zoe is not a capture");
        await chooseFile(getScenarioCapture("slower"));
        await waitForText(page, ".dock h2", "No regression");
    });
});

test("a search finds a name that the truncated profile omits", async (t) => {
    const server = await startViewer(t, [getScenarioCapture("names")]);
    await withPage(browser, server.address, async (page) => {
        await waitForText(page, ".placeholder", "No frames");
        await page.keyboard.press("3");
        await waitForText(page, ".sheet", "asset 5999");
        await page.keyboard.press("/");
        await page.keyboard.type("ASSET 0000");
        await waitForText(page, '[role="option"]', "1 call, 1.00 µs");
        await waitForText(page, ".sheet", "asset 0000");
    });
});
