// The strip, the timeline and their controls, in a real browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
    waitForUrlState,
    readProperty,
    waitForLabels,
    launchBrowser,
    getTimelinePoint,
    getScenarioCapture,
} from "./support.mjs";
import { startViewer, waitForTimeline, waitForText, withPage } from "./support.mjs";

const browser = await launchBrowser();
after(() => browser.close());
const { address } = await startViewer({ after }, [getScenarioCapture("game")]);

test("a click on the strip's spike selects that frame with its late GPU work", () =>
    withPage(browser, address, async (page) => {
        await waitForLabels(page, "budget 16.7 ms", ".strip");
        await waitForTimeline(page);
        const strip = await page.locator(".strip canvas").boundingBox();
        await page.mouse.click(strip.x + (strip.width * 200.5) / 300, strip.y + 40);
        await waitForText(page, ".causes", "load_chunk");
        assert.equal((await waitForUrlState(page, ({ frame }) => frame)).frame, "200");
        await waitForLabels(page, "load_chunk");
        const [next] = await waitForLabels(page, "Frame 201");
        const highlighted = (await waitForLabels(page, "scene")).filter(
            (label) => label.highlighted,
        );
        assert.equal(highlighted.length, 1);
        assert.ok(highlighted[0].x > next.x, "the frame's span ran during the next frame");

        await page.keyboard.press("n");
        await waitForText(page, ".toast", "No later frame is slow");
        await page.keyboard.press(".");
        await waitForText(page, ".dock h2", "Frame 201");
        await page.keyboard.press("p");
        await waitForText(page, ".dock h2", "Frame 200");
    }));

test("the wheel, dragging and the keys move the view", () =>
    withPage(browser, address, async (page) => {
        const fullView = await waitForUrlState(page);
        const [x, y] = await getTimelinePoint(page, fullView, "entities", 0, 2e9);
        await page.mouse.move(x, y);
        await page.mouse.wheel(0, -400);
        const zoomedView = await waitForUrlState(page, ({ span }) => span < fullView.span / 2);
        assert.ok(
            Math.abs((await getTimelinePoint(page, zoomedView, "entities", 0, 2e9))[0] - x) < 3,
        );

        await page.mouse.down();
        await page.mouse.move(x - 200, y);
        await page.mouse.up();
        let view = await waitForUrlState(page, ({ start }) => start > zoomedView.start);
        assert.ok(
            Math.abs((await getTimelinePoint(page, view, "entities", 0, 2e9))[0] - (x - 200)) < 3,
        );

        for (const [key, hasMoved] of [
            ["w", ({ span }) => span < view.span - 2],
            ["a", ({ start }) => start < view.start],
            ["d", ({ start }) => start > view.start],
            ["s", ({ span }) => span > view.span + 2],
        ]) {
            await page.keyboard.press(key);
            view = await waitForUrlState(page, hasMoved);
        }
        await page.mouse.dblclick(x, y);
        await waitForUrlState(page, ({ span }) => Math.abs(span - fullView.span) < 3);

        await page.keyboard.down("Shift");
        await page.mouse.move(...(await getTimelinePoint(page, fullView, "entities", 0, 1e9)));
        await page.mouse.down();
        await page.mouse.move(...(await getTimelinePoint(page, fullView, "entities", 0, 1.5e9)));
        await page.mouse.up();
        await page.keyboard.up("Shift");
        const selected = await waitForUrlState(page, ({ range }) => range);
        assert.ok(Math.abs(selected.span - 0.55e9) < 1e7);
        await waitForText(page, ".sheet", "physics");

        await page.keyboard.press("?");
        await waitForText(page, "dialog[open]", "Zoom at the pointer");
    }));

test("overlapping spans are drawn in separate rows", () =>
    withPage(browser, `${address}#view=0_10000000`, async (page) => {
        const [[first], [second]] = [
            await waitForLabels(page, "first"),
            await waitForLabels(page, "second"),
        ];
        assert.ok(second.y - first.y > 15);
        for (const [{ x, y }, name] of [
            [first, "first"],
            [second, "second"],
        ]) {
            await page.mouse.click(x + 5, y);
            await waitForText(page, ".dock h2", name);
            assert.equal(await readProperty(page, "Total"), "5.00 ms");
        }
    }));

test("tracks fold, pin and filter, and the URL restores that state", () =>
    withPage(browser, address, async (page) => {
        const getTrackNames = () => page.locator(".track .name span:last-child").allTextContents();
        await waitForTimeline(page);
        await page.keyboard.press("n");
        const [zone] = await waitForLabels(page, "load_chunk");
        await page.mouse.click(zone.x + 5, zone.y);
        await page.getByTitle("Pin entities").focus();
        await page.keyboard.press("Enter");
        await page.getByTitle("Light or dark").click();
        await page.getByPlaceholder("Filter tracks").fill("main");
        const before = await waitForUrlState(page, ({ tracks }) => tracks);
        await page.reload();
        await waitForText(page, ".dock h2", "load_chunk");
        await waitForLabels(page, "load_chunk");
        assert.deepEqual(await getTrackNames(), ["entities", "main"]);
        assert.deepEqual(await waitForUrlState(page), before);
        assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");

        await page.getByRole("button", { name: "main", exact: true }).click();
        await waitForUrlState(page, ({ fold }) => fold);
        assert.ok(!(await waitForLabels(page, "")).some(({ text }) => text === "load_chunk"));
    }));

test("a search goes to a zone, and the keys move the selection from there", () =>
    withPage(browser, address, async (page) => {
        await waitForTimeline(page);
        await page.keyboard.press("/");
        await page.keyboard.type("LOAD_");
        await waitForText(page, '[role="option"]', "load_chunk");
        await page.keyboard.press("Enter");
        await waitForText(page, ".dock dd", "forest.pak");
        await page.keyboard.press("ArrowUp");
        await waitForText(page, ".dock h2", "simulate");
        await page.keyboard.press("ArrowRight");
        await waitForText(page, ".dock h2", "render");
        const { zone } = await waitForUrlState(page, ({ kind }) => kind === "cpu_render");
        await page.keyboard.press("]");
        await waitForUrlState(page, (urlState) => urlState.zone !== zone);
        await page.keyboard.press("[");
        await waitForUrlState(page, (urlState) => urlState.zone === zone);

        await page.keyboard.press("/");
        await page.keyboard.type("123");
        await page.keyboard.press("Enter");
        await waitForText(page, ".dock h2", "Frame 123");
    }));

test("gaps, unfinished zones and uncertain GPU times are marked", async (t) => {
    const server = await startViewer(t, [getScenarioCapture("incomplete")]);
    await withPage(browser, server.address, async (page) => {
        await waitForText(page, ".notices", "1234 events are missing");
        const fullView = await waitForUrlState(page);
        await page.mouse.move(...(await getTimelinePoint(page, fullView, "loader", 0, 2.6e9)));
        await waitForText(page, ".tooltip", "Unfinished");
        await page.goto(`${server.address}#view=900000000_1050000000`);
        await waitForLabels(page, "1,234 events lost");
        await page.keyboard.press("/");
        await page.keyboard.type("100\n");
        await waitForLabels(page, "Frame 100");
        await waitForTimeline(page);
        const span = (await waitForLabels(page, "scene")).find(({ highlighted }) => highlighted);
        await page.mouse.move(span.x + 5, span.y);
        await waitForText(page, ".tooltip", "Uncertain");
    });
});

test("the canvas uses the device pixel ratio, and the page the system theme", () =>
    withPage(
        browser,
        address,
        async (page) => {
            await waitForTimeline(page);
            const canvas = page.locator(".timeline canvas");
            const { width } = await canvas.boundingBox();
            assert.equal(await canvas.getAttribute("width"), String(Math.round(2 * width)));
            assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
        },
        { deviceScaleFactor: 2, colorScheme: "dark" },
    ));

test("an empty capture and a stopped server each show a message", async (t) => {
    const empty = await startViewer(t, [getScenarioCapture("empty")]);
    await withPage(browser, empty.address, (page) =>
        waitForText(page, ".card", "This capture is empty"),
    );
    const server = await startViewer(t, [getScenarioCapture("game")]);
    await withPage(browser, server.address, async (page, errors) => {
        await waitForTimeline(page);
        await server.stop();
        await waitForText(page, ".notices", "zoe view has stopped");
        await waitForLabels(page, "level loaded");
        await page.close();
        assert.ok(errors.splice(0).every((text) => text.includes("Failed to load resource")));
    });
});
