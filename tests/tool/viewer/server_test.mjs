// The server of zoe view, with no browser: access control and query responses.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { getJsonReport, runProgram, getScenarioCapture, startViewer } from "./support.mjs";

async function sendRequest({ address }, path, headers = {}, method = "GET") {
    const options = { host: address.hostname, port: address.port, path, headers, method };
    const [response] = await once(request(options).end(), "response");
    const body = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, body };
}

test("a request needs the token, and this server as its host and origin", async (t) => {
    const server = await startViewer(t, [getScenarioCapture("game")]);
    const { token, address } = server;
    const status = async (...args) => (await sendRequest(server, ...args)).status;
    const wrongToken = token.replace(/.$/, (digit) => (digit === "0" ? "1" : "0"));
    for (const path of ["/", "/api/capture", "/api/programs", "/capture.zoe"]) {
        for (const search of [
            "",
            "?token=",
            `?token=${wrongToken}`,
            `?token=${token}0`,
            "?ticket=",
        ]) {
            assert.equal(await status(path + search), 403, path + search);
        }
    }
    assert.equal(await status("/api/baseline", {}, "POST"), 403);
    const path = `/api/capture?token=${token}`;
    for (const Host of ["example.test", `localhost.example.test:${address.port}`, "127.0.0.1:1x"]) {
        assert.equal(await status(path, { Host }), 403, Host);
    }
    for (const Origin of ["http://example.test", "null", "http://127.0.0.1:1"]) {
        assert.equal(await status(path, { Origin }), 403, Origin);
    }
    assert.equal(await status(path, { Origin: address.origin }), 200);
    assert.equal(await status(path, { Host: `localhost:${address.port}` }), 200);
    assert.notEqual((await startViewer(t, [getScenarioCapture("game")])).token, token);
});

test("the server listens on loopback, and serves no file", async (t) => {
    const server = await startViewer(t, [getScenarioCapture("game")]);
    const port = Number(server.address.port).toString(16).toUpperCase().padStart(4, "0");
    assert.match(readFileSync("/proc/net/tcp", "utf8"), RegExp(`0100007F:${port} 0+:0000 0A`));
    writeFileSync("secret", "secret");
    for (const path of ["/secret", "/../secret", "/%2e%2e/secret", `${process.cwd()}/secret`]) {
        assert.equal((await sendRequest(server, `${path}?token=${server.token}`)).status, 404);
    }
    assert.equal((await sendRequest(server, `/?token=${server.token}`, {}, "PUT")).status, 405);
    const page = await sendRequest(server, `/?token=${server.token}`);
    assert.match(page.body, /default-src 'none'/);
    assert.doesNotMatch(page.body, /(src|href)="http/);
});

test("the browser is given a ticket that works once, and never the token", async (t) => {
    writeFileSync("xdg-open", '#!/bin/sh\necho "$1" >opened\n', { mode: 0o755 });
    writeFileSync("opened", "");
    const environment = { DISPLAY: "unused", PATH: `${process.cwd()}:${process.env.PATH}` };
    const server = await startViewer(t, [getScenarioCapture("game")], environment);
    while (!readFileSync("opened", "utf8").endsWith("\n")) {
        await sleep(20);
    }
    const opened = new URL(readFileSync("opened", "utf8"));
    assert.ok(!opened.href.includes(server.token));
    const first = await sendRequest(server, `/${opened.search}`);
    assert.equal(first.headers.location, `/?token=${server.token}`);
    assert.equal((await sendRequest(server, `/${opened.search}`)).status, 403);
});

test("a bad query gets an error that names the cause", async (t) => {
    const { query } = await startViewer(t, [getScenarioCapture("game")]);
    const noSuchFrame = "The capture has no frame with that number.";
    for (const [name, params, expected] of [
        ["nonsense", {}, "There is no such query."],
        ["tile", { level: 99 }, "'level' must be an integer from 0 to 51."],
        ["tile", { level: "9".repeat(30) }, "'level' must be an integer from 0 to 51."],
        ["tile", { index: -1 }, `'index' must be an integer from 0 to ${2 ** 51 - 1}.`],
        ["frames", { track: "f9.0" }, "The capture has no such track."],
        ["summary", { track: "t0.1" }, "That track has no frames."],
        ["explanation", { track: "f0.0", frame: 300 }, noSuchFrame],
        ["kind", { kind: "cpu", name: "absent" }, "No zone of this name has finished."],
        ["messages", { text: "x".repeat(20000) }, "The query's parameters are too long."],
    ]) {
        assert.deepEqual(await query(name, params), { error: expected });
    }
});

test("the metrics match zoe report", async (t) => {
    const { query } = await startViewer(t, [getScenarioCapture("game"), "--budget", "10"]);
    const fullReport = getJsonReport(getScenarioCapture("game"), "--budget", "10");
    assert.deepEqual((await query("profile")).zones, fullReport.zones);
    assert.deepEqual((await query("summary", { track: "f0.0" })).frames, fullReport.frames);
    assert.deepEqual(
        (await query("selection", { track: "f0.0", frame: 200 })).zones,
        getJsonReport(getScenarioCapture("game"), "--frames", "200").zones,
    );
});

test("the window with the most frames comes first, and spans have its frame numbers", async (t) => {
    runProgram("zoe", "record", "-o", "windows.zoe", "--", "viewer_windows");
    const { query } = await startViewer(t, ["windows.zoe", "--budget", "10"]);
    const { tracks, end } = await query("capture");
    const sets = tracks.filter(({ frames }) => frames);
    assert.deepEqual(
        sets.map(({ name, frames }) => [name, frames.main]),
        [
            ["window 2", true],
            ["window 1", false],
        ],
    );
    const { frames } = await query("summary", { track: sets[0].id });
    assert.deepEqual(frames, getJsonReport("windows.zoe", "--budget", "10").frames);

    const queue = tracks.find(({ kind }) => kind === "gpu").id;
    const level = 18;
    const numbers = new Map();
    for (let index = 0; index * 2 ** (level + 10) < end; index++) {
        const tile = await query("tile", { level, index });
        for (const zone of tile.rows.find(({ track }) => track === queue)?.zones ?? []) {
            numbers.set(tile.start + zone[0], zone[5].frame);
        }
    }
    assert.deepEqual([...numbers.values()], [...Array(5), ...Array(20).keys()]);
});

test("tiles count every zone once, and never merge the spike", async (t) => {
    const { query } = await startViewer(t, [getScenarioCapture("game")]);
    const { end } = await query("capture");
    const { zones } = getJsonReport(getScenarioCapture("game"));
    const spike = zones.find(({ name }) => name === "load_chunk").worst.start_ns;
    const makeSpikePredicate =
        (tile) =>
        ([at, time]) =>
            tile.start + at === spike && time === 40e6;
    for (let level = 0; level <= 24; level++) {
        const tile = await query("tile", { level, index: Math.floor(spike / 2 ** (level + 10)) });
        assert.ok(
            tile.rows.some((row) => row.zones.some(makeSpikePredicate(tile))),
            `level ${level}`,
        );
    }
    for (const level of [16, 19, 22]) {
        let count = 0;
        for (let index = 0; index * 2 ** (level + 10) <= end; index++) {
            const { rows } = await query("tile", { level, index });
            for (const { zones, bars } of rows.filter(({ track }) => /^[tg]/.test(track))) {
                const isInBar = ([at]) =>
                    bars.some(([from, time]) => at >= from && at < from + time);
                count += zones.filter((zone) => zone[0] >= 0 && !(zone[4] && isInBar(zone))).length;
                // A bar that starts before the tile includes one zone of the previous tile.
                count += bars.reduce((sum, bar) => sum + bar[3] - (bar[0] < 0 ? 1 : 0), 0);
            }
        }
        const expected = zones.reduce((sum, zone) => sum + zone.count, 0);
        assert.equal(count, expected, `level ${level}`);
    }
});

test("a long zone has its text and colour at every zoom, whenever they were recorded", async (t) => {
    const { query } = await startViewer(t, [getScenarioCapture("long")]);
    const expected = ["begin", "middle", "end"].map((text, i) => ({ text, color: i + 1 }));
    for (const level of [0, 10, 16, 20]) {
        for (const time of [2e6, 300e6, 500e6, 790e6, 999.9e6]) {
            const tileParams = { level, index: Math.floor(time / 2 ** (level + 10)) };
            let tile;
            do {
                tile = await query("tile", tileParams);
            } while (!tile.final);
            const rows = tile.rows.filter(({ depth }) => depth === 0);
            rows.sort((a, b) => a.track.localeCompare(b.track));
            const styles = rows.map(({ zones }) => zones[0][5]);
            assert.deepEqual(styles, expected, `level ${level} at ${time}`);
        }
    }
    const queryTexts = (depth, start, end) => query("texts", { track: "t0.1", depth, start, end });
    assert.deepEqual(await queryTexts(0, 1e6, 1e9), { texts: ["begin", "42"], more: false });
    assert.deepEqual(await queryTexts(1, 22e6, 28e6), { texts: ["block"], more: false });
});

test("a truncated file opens with a notice", async (t) => {
    const bytes = readFileSync(getScenarioCapture("game"));
    writeFileSync("cut.zoe", bytes.subarray(0, bytes.length / 2));
    const { query } = await startViewer(t, ["cut.zoe"]);
    const { notices, tracks } = await query("capture");
    assert.equal(notices.length, 1);
    assert.match(notices[0], /^This capture is incomplete: \S/);
    assert.equal(tracks[0].frames.last + 1, getJsonReport("cut.zoe").frames.count);
});

test("invalid arguments exit with status 2 and name the cause", async (t) => {
    const { address } = await startViewer(t, [getScenarioCapture("game")]);
    writeFileSync("text.zoe", "no capture");
    for (const [args, message] of [
        [["absent.zoe"], /absent\.zoe/],
        [["text.zoe"], /text\.zoe/],
        [[getScenarioCapture("game"), "--compare", "absent.zoe"], /absent\.zoe/],
        [[getScenarioCapture("game"), "--pid", "1"], /are mutually exclusive/],
        [[getScenarioCapture("game"), "--port", address.port], /cannot listen.*in use/],
        [["--pid", String(process.pid)], /'zoe ps' lists/],
    ]) {
        const { status, stderr } = spawnSync("zoe", ["view", ...args], { encoding: "utf8" });
        assert.equal(status, 2, stderr);
        assert.match(stderr, message);
    }
});
