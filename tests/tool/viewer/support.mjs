// Shared fixtures: captures, viewer processes, and pages that fail a test if they log an error.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

function skipSuite(reason) {
    console.log(`skipped: ${reason}`);
    process.exit(77);
}

export function runProgram(program, ...args) {
    return execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

/** The path of the capture that viewer_scenario writes for `name`. */
export function getScenarioCapture(name) {
    if (!existsSync(`${name}.zoe`)) {
        runProgram("viewer_scenario", name, `${name}.zoe`);
    }
    return `${name}.zoe`;
}

/** Starts a program. `stop` terminates it, and resolves to its exit status. */
export function startProcess(program, args, environment = {}) {
    const env = { ...process.env, ...environment };
    const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    const exited = once(child, "exit").then(([status]) => status);
    // Unlike readline's own iterator, this one applies no backpressure to the program.
    const lines = on(createInterface({ input: child.stdout }), "line", { close: ["close"] });
    return {
        child,
        exited,
        readLine: async () => (await lines.next()).value?.[0],
        stop: () => child.kill("SIGTERM") && exited,
    };
}

/** Runs `zoe view` until the test ends. It must exit with 0, so a sanitizer's leak report fails the
 * test. */
export async function startViewer(context, args, environment) {
    const server = startProcess("zoe", ["view", ...args], environment);
    context.after(async () => {
        await server.stop();
        assert.equal(await server.exited, 0);
    });
    const address = new URL(await server.readLine());
    const token = address.searchParams.get("token");
    async function query(name, params = {}) {
        const url = `${address.origin}/api/${name}?${new URLSearchParams({ ...params, token })}`;
        const response = await (await fetch(url)).json();
        return "pending" in response ? query(name, params) : response;
    }
    return { ...server, address, token, query };
}

export async function launchBrowser() {
    const executablePath = "/usr/bin/chromium";
    const playwright = await import("playwright-core").catch(() => skipSuite("run 'npm ci' first"));
    if (!existsSync(executablePath)) {
        skipSuite("chromium is not installed");
    }
    return playwright.chromium.launch({ executablePath });
}

/** Runs in the page. Gives each canvas `labels`: the texts drawn since it was last cleared. */
function recordLabels() {
    const context = CanvasRenderingContext2D.prototype;
    const { clearRect, fillText } = context;
    context.clearRect = function (...box) {
        this.canvas.labels = [];
        clearRect.apply(this, box);
    };
    context.fillText = function (text, x, y) {
        this.canvas.labels.push({ text, x, y, highlighted: this.globalAlpha > 0.7 });
        fillText.call(this, text, x, y);
    };
}

/** Waits until a canvas draws a text that matches `pattern`, a RegExp or a prefix. Returns all such
 * labels, in page coordinates. */
export async function waitForLabels(page, pattern, containerSelector = ".timeline") {
    const found = await page.waitForFunction(
        ([selector, textPattern]) => {
            const canvas = document.querySelector(`${selector} canvas`);
            const { left, top } = canvas?.getBoundingClientRect() ?? {};
            const matches = canvas?.labels?.filter(({ text }) =>
                textPattern.test ? textPattern.test(text) : text.startsWith(textPattern),
            );
            return (
                matches?.length &&
                matches.map((item) => ({ ...item, x: item.x + left, y: item.y + top }))
            );
        },
        [containerSelector, pattern],
    );
    return found.jsonValue();
}

/** Opens a page for `callback`, closes it, and asserts that it logged no error. */
export async function withPage(browser, address, callback, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
    const errors = [];
    page.setDefaultTimeout(40_000);
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await page.addInitScript(recordLabels);
    try {
        await page.goto(String(address));
        await callback(page, errors);
    } finally {
        await page.context().close();
        assert.deepEqual(errors, []);
    }
}

/** Waits until the timeline has drawn all that the view needs. */
export async function waitForTimeline(page) {
    await page.evaluate(
        () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))),
    );
    await page.locator('.timeline[aria-busy="false"]').waitFor();
}

/** Waits until the parameters of the URL fragment satisfy `predicate`, and returns them. */
export async function waitForUrlState(page, predicate = () => true) {
    for (const deadline = Date.now() + 40_000; ; await page.waitForTimeout(50)) {
        const hash = await page.evaluate(() => location.hash.slice(1));
        const parts = Object.fromEntries(new URLSearchParams(hash));
        const [start, end] = (parts.view ?? "").split("_").map(Number);
        if (hash && predicate({ ...parts, start, end, span: end - start })) {
            return { ...parts, start, end, span: end - start };
        }
        assert.ok(Date.now() < deadline, `timed out with the URL fragment ${hash}`);
    }
}

/** The page coordinates of `time` on `depthRow` of `track`, in a view from `start` to `end`. */
export async function getTimelinePoint(page, { start, end }, track, depthRow, time) {
    await waitForTimeline(page);
    const canvas = await page.locator(".timeline canvas").boundingBox();
    const heading = await page.locator(".track", { hasText: track }).first().boundingBox();
    return [
        canvas.x + ((time - start) / (end - start)) * canvas.width,
        heading.y + 13 + depthRow * 19,
    ];
}

/** The rows of a table, as objects whose keys are its headings. The first column is "name". */
export async function readTableRows(table) {
    await table.waitFor();
    return table.evaluate((element) => {
        const [titles, ...rows] = [...element.rows].map(({ cells }) =>
            [...cells].map((cell) => (cell.querySelector(".link") ?? cell).textContent),
        );
        return rows.map((row) =>
            Object.fromEntries(row.map((x, i) => [i ? titles[i] : "name", x])),
        );
    });
}

/** Asserts that `text` is `ns` rounded to the digits that it has. */
export function assertTime(text, ns) {
    const [, digits, decimals = "", unit] = /^(\d+(?:\.(\d+))?) (ns|µs|ms|s)/.exec(text) ?? [];
    const size = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[unit];
    const error = Math.abs(digits * size - ns);
    assert.ok(error <= (size * 0.5001) / 10 ** decimals.length, `${text} is not ${ns} ns`);
}

export function getJsonReport(path, ...args) {
    return JSON.parse(runProgram("zoe", "report", "--json", ...args, path));
}

/** Checks the statistics that the page shows against the zones of a report. */
export async function assertStatistics(page, { zones }) {
    const rows = await readTableRows(page.locator(".sheet table"));
    assert.deepEqual(
        rows.map((row) => [row.name, row.Calls]).sort(),
        zones.map((zone) => [zone.name, zone.count.toLocaleString("en-US")]).sort(),
    );
    for (const zone of zones) {
        const row = rows.find(({ name }) => name === zone.name);
        if (zones.filter(({ name }) => name === zone.name).length === 1) {
            assertTime(row.Self, zone.self_ns);
            assertTime(row.Total, zone.total_ns);
            assertTime(row.Longest, zone.max_ns);
        }
    }
}

/** Waits until an element that matches `selector` contains `text`. */
export function waitForText(page, selector, text) {
    return page.locator(selector, { hasText: text }).first().waitFor();
}

/** The value of `name` in a property list. */
export function readProperty(page, name, containerSelector = ".dock") {
    return page.locator(`${containerSelector} dt:text-is("${name}") + dd`).first().textContent();
}
