// measure.mjs FILE | --live prints the metrics that measure.c names.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
    launchBrowser,
    startViewer,
    waitForTimeline,
    waitForText,
    startProcess,
} from "../../tool/viewer/support.mjs";

const LIVE_MS = 5000;
const DIVES = 3;

function computeP95(values) {
    return values.sort((a, b) => a - b)[Math.floor((values.length - 1) * 0.95)];
}

/** Runs in the page: records each redraw, and when the tiles of a view have been requested and parsed. */
function watchPage() {
    window.redraws = [];
    window.tiles = { pending: 0, answered: 0 };
    const { measure } = performance;
    performance.measure = (...words) => window.redraws.push(measure.apply(performance, words));
    const { fetch } = window;
    window.fetch = async (url, init) => {
        if (!url.includes("tile?") || url.includes("refine")) {
            return fetch(url, init);
        }
        window.tiles.pending++;
        const response = await (await fetch(url, init)).json();
        window.tiles = { pending: window.tiles.pending - 1, answered: performance.now() };
        return { json: () => response };
    };
}

/** Runs in the page. From far out to single zones at some position, with a pan at each zoom. It times
 * each move from its first redraw until its tiles are drawn, less the wait for the display. */
async function zoomIn(position) {
    const canvas = document.querySelector(".timeline canvas");
    const { left, width } = canvas.getBoundingClientRect();
    const frame = () => new Promise((done) => requestAnimationFrame(done));
    async function move(event) {
        const first = window.redraws.length;
        canvas.dispatchEvent(event);
        do {
            await frame();
        } while (
            window.tiles.pending > 0 ||
            window.redraws.at(-1).startTime < window.tiles.answered
        );
        const waited = Math.max(0, window.tiles.answered - window.redraws[first].startTime);
        return waited + window.redraws.at(-1).duration;
    }
    const times = [await move(new MouseEvent("dblclick"))];
    for (let step = 0; step < 14; step++) {
        times.push(
            await move(new WheelEvent("wheel", { deltaY: -400, clientX: left + width * position })),
        );
        times.push(
            await move(new WheelEvent("wheel", { deltaX: width * (position > 0.5 ? -0.6 : 0.6) })),
        );
    }
    return times;
}

function measureScriptTime(page) {
    return page.evaluate(() => window.redraws.map(({ duration }) => duration)).then(computeP95);
}

/** Leaves out the time in which other processes had the page's processor. Tracing slows the page,
 * so it has a zoom sequence of its own. */
async function measureScriptCpuTime(page) {
    const browser = page.context().browser();
    await browser.startTracing(page, { categories: ["devtools.timeline"] });
    const before = await page.evaluate(() => window.redraws.length);
    await page.evaluate(zoomIn, 0.35);
    const redraws = (await page.evaluate(() => window.redraws.length)) - before;
    const times = JSON.parse(await browser.stopTracing())
        .traceEvents.filter(({ name, tdur }) => name === "FireAnimationFrame" && tdur)
        .map(({ tdur }) => tdur / 1000);
    // The rest are zoomIn's own callbacks, which do nothing.
    return computeP95(times.sort((a, b) => b - a).slice(0, redraws));
}

async function measureFile(page, context, path) {
    const began = performance.now();
    const server = await startViewer(context, [path]);
    await page.goto(server.address.href);
    await page.waitForFunction(
        () =>
            window.redraws.at(-1)?.startTime > window.tiles.answered &&
            window.tiles.answered &&
            !window.tiles.pending,
    );
    await waitForText(page, ".dock h2", "Worst frames");
    const firstScreen = performance.now() - began;

    const moves = [];
    for (let i = 0; i < DIVES; i++) {
        moves.push(...(await page.evaluate(zoomIn, (i + 0.7) / (DIVES + 0.5))));
    }
    await waitForTimeline(page);
    const script = await measureScriptTime(page);
    const scriptCpu = await measureScriptCpuTime(page);
    await waitForTimeline(page);
    const requested = performance.now();
    await page.keyboard.press("3");
    await page.locator(".sheet table").waitFor({ timeout: 0 });
    const statistics = performance.now() - requested;
    const [, peak] = /VmHWM:\s*(\d+)/.exec(
        readFileSync(`/proc/${server.child.pid}/status`, "utf8"),
    );
    return [
        firstScreen / 1000,
        computeP95(moves),
        script,
        scriptCpu,
        statistics / 1000,
        peak / 1024,
    ];
}

/** Runs in the page: the wall clock when each frame's number was first drawn. */
function watchFrames() {
    window.drawnAt = new Map();
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const number = /^(?:Frame )?(\d+)$/.exec(text)?.[1];
        if (number && !window.drawnAt.has(number)) {
            window.drawnAt.set(number, Date.now());
        }
        fillText.call(this, text, x, y);
    };
}

/** In ms; the system counts in hundredths of a second. */
function readCpuTime({ pid }) {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
    return (Number(user) + Number(system)) * 10;
}

async function measureLive(page, context) {
    const program = startProcess("watched_program", ["10000"]);
    context.after(() => program.child.stdin.end());
    await program.readLine();
    const server = await startViewer(context, ["--pid", String(program.child.pid)]);
    await page.addInitScript(watchFrames);
    await page.goto(server.address.href);
    await page.waitForFunction(() => window.drawnAt.size > 0);
    const [began, cpuBefore] = [Date.now(), readCpuTime(server.child)];
    await sleep(LIVE_MS);
    const cpu = ((readCpuTime(server.child) - cpuBefore) / (Date.now() - began)) * 100;
    const drawn = await page.evaluate(() => [...window.drawnAt]);
    const delays = [];
    for (;;) {
        const [number, ended] = (await program.readLine()).split(" ").map(Number);
        // A frame that went by unseen counts until a later one shows.
        const drawnAt = drawn.find(([other]) => Number(other) >= number)?.[1];
        if (drawnAt === undefined) {
            return [computeP95(delays), await measureScriptTime(page), cpu];
        }
        if (ended > began) {
            delays.push(drawnAt - ended);
        }
    }
}

const browser = await launchBrowser();
const endings = [() => browser.close()];
try {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.addInitScript(watchPage);
    const input = process.argv[2];
    const context = { after: (end) => endings.push(end) };
    console.log(...(await (input === "--live" ? measureLive : measureFile)(page, context, input)));
} finally {
    for (const end of endings) {
        await end();
    }
}
