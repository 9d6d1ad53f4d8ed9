// Watching running programs, in a real browser.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
    waitForUrlState,
    waitForLabels,
    launchBrowser,
    getJsonReport,
    startViewer,
    waitForTimeline,
} from "./support.mjs";
import { waitForText, startProcess, withPage } from "./support.mjs";

const browser = await launchBrowser();
after(() => browser.close());

async function startProgram(t, args = [], environment = {}) {
    const program = startProcess("viewer_program", args, environment);
    const end = () => program.child.stdin.end() && program.exited;
    t.after(end);
    await program.readLine();
    return { pid: String(program.child.pid), end };
}

/** Waits until the timeline draws a frame after `number`, and returns the newest frame drawn. */
async function waitForFrameAfter(page, number) {
    for (const deadline = Date.now() + 40_000; ;) {
        assert.ok(Date.now() < deadline, `no frame after ${number} was drawn`);
        const texts = (await waitForLabels(page, "")).map(({ text }) =>
            /^(?:Frame )?(\d+)$/.exec(text),
        );
        const newest = Math.max(...texts.map((match) => Number(match?.[1] ?? -1)));
        if (newest > number) {
            return newest;
        }
        await sleep(50);
    }
}

async function saveCapture(page, path) {
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Save" }).click();
    await (await download).saveAs(path);
    return getJsonReport(path);
}

test("the viewer lists programs, attaches, follows, pauses, scrolls back and saves", async (t) => {
    const [, second] = [await startProgram(t), await startProgram(t)];
    const { address } = await startViewer(t, []);
    await withPage(browser, address, async (page) => {
        await page
            .locator("li", { hasText: `process ${second.pid}` })
            .getByText("Attach")
            .click();
        await waitForText(page, ".badge", "Live");
        await waitForText(page, ".track", "game loop");
        await waitForFrameAfter(page, (await waitForFrameAfter(page, 0)) + 20);

        await page.getByRole("button", { name: "Pause" }).click();
        const paused = await waitForUrlState(page, ({ view }) => view);
        const summary = await page.locator(".summary").textContent();
        await page.locator(".summary").filter({ hasNotText: summary }).waitFor();
        assert.equal((await waitForUrlState(page)).view, paused.view);
        await page.keyboard.press("/");
        await page.keyboard.type("2\n");
        await waitForLabels(page, /^Frame 2$/);
        await page.keyboard.press("Space");
        const lastDrawnFrame = await waitForFrameAfter(page, 20);

        const saved = await saveCapture(page, "saved.zoe");
        assert.equal(saved.complete, true);
        assert.equal(saved.processes[0].pid, Number(second.pid));
        assert.ok(saved.frames.last >= lastDrawnFrame);
    });
});

test("the viewer waits for a program, and retains its tracks across a restart", async (t) => {
    const { address } = await startViewer(t, []);
    await withPage(browser, address, async (page) => {
        await waitForText(page, ".card", "Waiting for a program");
        const first = await startProgram(t);
        await waitForFrameAfter(page, 5);
        await first.end();
        await waitForText(page, ".badge", "Ended");
        await waitForFrameAfter(page, 5);
        const second = await startProgram(t);
        await waitForText(page, ".badge", "Live");
        await waitForLabels(page, `process ${second.pid}`);
        await waitForLabels(page, `process ${first.pid}`);
        await waitForFrameAfter(page, 5);
        assert.equal((await saveCapture(page, "both.zoe")).processes.length, 2);
    });
});

test("the viewer watches and saves a program over TCP", async (t) => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const target = `127.0.0.1:${probe.address().port}`;
    await once(probe.close(), "close");
    await startProgram(t, [], { ZOE_LISTEN: target, ZOE_TOKEN: "secret" });
    const { address } = await startViewer(t, ["--connect", target], { ZOE_TOKEN: "secret" });
    await withPage(browser, address, async (page) => {
        const lastDrawnFrame = await waitForFrameAfter(page, 5);
        assert.ok((await saveCapture(page, "remote.zoe")).frames.last >= lastDrawnFrame);
    });
});

test("--keep drops the oldest frames, and the view continues to follow", async (t) => {
    const { pid } = await startProgram(t, ["50000"]);
    const { address, query } = await startViewer(t, ["--pid", pid, "--keep", "1"]);
    await withPage(browser, address, async (page) => {
        await waitForText(page, ".notices", "The oldest frames were dropped");
        const { frames } = (await query("capture")).tracks[0];
        assert.ok(frames.first > 0);
        await waitForFrameAfter(page, frames.last);
        await page.getByRole("button", { name: "Pause" }).click();
        await waitForTimeline(page);
        assert.ok((await saveCapture(page, "recent.zoe")).frames.first >= frames.first);
    });
});
