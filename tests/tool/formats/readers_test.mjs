// Other programs read what zoe exports, and write what it imports.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

const runProgram = (program, ...args) =>
    execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
const getReport = (path) => JSON.parse(runProgram("zoe", "report", "--json", path));
const exportEvents = (path) =>
    JSON.parse(runProgram("zoe", "export", path, "--format", "chrome")).traceEvents;
const toNanoseconds = (microseconds) => Math.round(microseconds * 1000);

function writeScene(name, ...args) {
    runProgram("exchange_scene", name, `${name}.zoe`, ...args);
    return `${name}.zoe`;
}

/** The rows of a table as objects, read as RFC 4180 says. */
function exportTable(path, name) {
    const text = runProgram("zoe", "export", path, "--format", "csv", "--table", name);
    const rows = [[]];
    let length = 0;
    for (const [match, quoted, unquoted, end] of text.matchAll(
        /(?:"((?:[^"]|"")*)"|([^",\n]*))([,\n])/gy,
    )) {
        rows.at(-1).push(unquoted ?? quoted.replaceAll('""', '"'));
        length += match.length;
        if (end === "\n") rows.push([]);
    }
    assert.equal(length, text.length);
    const [columns, ...body] = rows.slice(0, -1);
    body.forEach((row) => assert.equal(row.length, columns.length));
    return body.map((row) => Object.fromEntries(row.map((cell, i) => [columns[i], cell])));
}

/** Sums [name, ...numbers] by name. */
function sumByName(rows) {
    const sums = {};
    for (const [name, ...numbers] of rows) {
        sums[name] = numbers.map((number, i) => Number(number) + (sums[name]?.[i] ?? 0));
    }
    return sums;
}

const getReportedTotals = (path, kind) =>
    sumByName(
        getReport(path)
            .zones.filter((zone) => zone.kind === kind)
            .map((zone) => [zone.name, zone.count, zone.self_ns]),
    );

// Each of the 17 slices of "job" is suspended, so it is a row but not a call.
function assertSameZones(actual, expected) {
    assert.equal(expected.job[0], 0);
    assert.deepEqual(actual, { ...expected, job: [17, expected.job[1]] });
}

const game = writeScene("game");

test("the tables agree with the report", () => {
    const getMetrics = (row) => [row.name.replace(/^'/, ""), 1, row.self_ns];
    assertSameZones(
        sumByName(exportTable(game, "zones").map(getMetrics)),
        getReportedTotals(game, "cpu"),
    );
    const spans = exportTable(game, "spans");
    assert.deepEqual(sumByName(spans.map(getMetrics)), getReportedTotals(game, "gpu"));
    assert.equal(spans.length, 2 * 50);
    for (const span of spans) {
        assert.equal(span.queue, "graphics");
        assert.equal(Number(span.submit_ns), span.frame * 1e6 + 5e5);
    }
    const frames = exportTable(game, "frames").filter((frame) => frame.set === "");
    assert.equal(frames.length, getReport(game).frames.count);
    for (const frame of frames) {
        const rootSpan = spans.find((span) => span.frame === frame.frame && span.depth === "0");
        assert.deepEqual([frame.frame_ns, frame.gpu_busy_ns], ["1000000", rootSpan.duration_ns]);
    }
});

test("the trace engine of Chrome's DevTools agrees with the report", async (context) => {
    const engine = await import("@paulirish/trace_engine").catch((error) => {
        if (error.code !== "ERR_MODULE_NOT_FOUND" || process.env.CI) throw error;
    });
    if (!engine) return context.skip("npm ci has not been run");
    const model = engine.TraceModel.Model.createWithAllHandlers();
    await model.parse(exportEvents(game));
    const { Renderer, Flows, Meta } = model.parsedTrace().data;
    assert.equal(Meta.processNames.get(40).args.name, "game");

    const threads = [...Renderer.processes.values()].flatMap((entry) => [
        ...entry.threads.values(),
    ]);
    const names = threads.map((thread) => thread.name);
    for (const name of ["main", "worker", "Frames", "Frames: tick", "GPU graphics"]) {
        assert.ok(names.includes(name), `${name} is not among ${names}`);
    }
    const listEntries = (category) =>
        threads
            .flatMap((thread) => thread.entries)
            .filter((entry) => entry.cat === category && entry.name !== "submit")
            .map((entry) => [
                entry.name,
                1,
                toNanoseconds(Renderer.entryToNode.get(entry).selfTime),
            ]);
    assertSameZones(sumByName(listEntries("zoe.cpu")), getReportedTotals(game, "cpu"));
    assert.deepEqual(sumByName(listEntries("zoe.gpu")), getReportedTotals(game, "gpu"));
    assert.deepEqual(sumByName(listEntries("zoe.frame")).Frame, [50, 50e6]);
    assert.equal(Flows.flows.length, 50);
});

// speedscope counts each thread's times from its first event.
test("slices nest as doubles, for any time origin", () => {
    const slices = exportEvents(game).filter((event) => event.ph === "X" && event.dur > 0);
    slices.sort((a, b) => a.pid - b.pid || a.tid - b.tid || a.ts - b.ts || b.dur - a.dur);
    for (const origin of [0, 0.001, 0.7, 33.333]) {
        let open = [];
        for (const { pid, tid, ts, dur } of slices) {
            const thread = `${pid}.${tid}`;
            const [start, end] = [ts - origin, ts - origin + dur];
            open = open.filter((outer) => outer.thread === thread && outer.end > start);
            assert.ok(open.every((outer) => outer.end >= end));
            open.push({ thread, end });
        }
    }
});

test("plots are counters, and each submit has a flow to its span", () => {
    const allEvents = exportEvents(game);
    const values = allEvents.filter((event) => event.ph === "C").map((event) => event.args.value);
    assert.deepEqual(
        values,
        Array.from({ length: 50 }, (_, frame) => frame - 3),
    );
    const spans = allEvents.filter((event) => event.name === "scene");
    assert.equal(spans.length, 50);
    for (const span of spans) {
        const flowEnd = allEvents.find(
            (e) => e.ph === "f" && e.tid === span.tid && e.ts === span.ts,
        );
        const flowStart = allEvents.find((e) => e.ph === "s" && e.id === flowEnd.id);
        assert.deepEqual([flowStart.tid, flowStart.ts], [101, span.args.frame * 1000 + 500]);
    }
});

test("spans that overlap get separate tracks", () => {
    const allEvents = exportEvents(writeScene("overlap"));
    const trackNames = new Map(
        allEvents.filter((event) => event.name === "thread_name").map((e) => [e.tid, e.args.name]),
    );
    assert.deepEqual(
        allEvents
            .filter((e) => e.args?.queue)
            .map((e) => [e.name, e.ts, toNanoseconds(e.dur) / 1000, trackNames.get(e.tid)]),
        [
            ["first", 0, 5000, "GPU compute"],
            ["second", 3000, 5000, "GPU compute, lane 2"],
            ["third", 12000, 1000, "GPU compute"],
        ],
    );
});

test("names with special characters are escaped", () => {
    const cells = new Map([
        ['a "b", c\\', 'a "b", c\\'],
        ["two\nlines", "two\nlines"],
        ["\x1b[2J\u009b\r", "\\x1b[2J\\u009b\\r"],
        ["=cmd|' /c calc'!A1", "'=cmd|' /c calc'!A1"],
        [" +1;-2", "' +1;-2"],
        ["@SUM(1)", "'@SUM(1)"],
        ["</script>日本", "</script>日本"],
    ]);
    const path = writeScene("names", ...cells.keys());
    const json = runProgram("zoe", "export", path, "--format", "chrome");
    assert.doesNotMatch(json.replaceAll("\n", ""), /\p{Cc}/u);
    writeFileSync("names.json", json);
    runProgram("zoe", "import", "names.json", "-o", "imported.zoe");
    for (const capture of [path, "imported.zoe"]) {
        const allEvents = exportEvents(capture);
        assert.ok(allEvents.some((event) => event.name === "not UTF-8: \u{10ffff}"));
        const [zones, spans, frames] = ["zones", "spans", "frames"].map((n) =>
            exportTable(capture, n),
        );
        [...cells].forEach(([name, cell], i) => {
            const named = allEvents.filter((event) => event.pid === i + 1 && event.name === name);
            assert.deepEqual(named.map((event) => event.ph).sort(), ["C", "X", "X", "X", "i"]);
            const { program, thread, file, text } = zones[i];
            const { api, device, queue } = spans[i];
            const found = [program, thread, file, text, api, device, queue, frames[i].set];
            assert.deepEqual(new Set([...found, zones[i].name, spans[i].name]), new Set([cell]));
        });
    }
});

test("CMake's trace is imported", () => {
    writeFileSync(
        "CMakeLists.txt",
        `cmake_minimum_required(VERSION 3.22)
        project(traced NONE)
        function(outer)
          foreach(i RANGE 1 7)
            string(REPEAT "a \\"b\\"" 99 text)
          endforeach()
        endfunction()
        outer()`,
    );
    const profile = ["--profiling-format=google-trace", "--profiling-output=cmake.json"];
    runProgram(process.env.CMAKE, "-S", ".", "-B", "traced", ...profile);
    runProgram("zoe", "import", "cmake.json", "-o", "cmake.zoe");

    const stack = [];
    const calls = [];
    for (const event of JSON.parse(readFileSync("cmake.json", "utf8"))) {
        if (event.ph === "B") {
            stack.push({ ...event, childTime: 0 });
            continue;
        }
        const begin = stack.pop();
        calls.push([begin.name, 1, toNanoseconds(event.ts - begin.ts - begin.childTime)]);
        if (stack.length > 0) stack.at(-1).childTime += event.ts - begin.ts;
    }
    assert.ok(calls.length > 20);
    assert.deepEqual(getReportedTotals("cmake.zoe", "cpu"), sumByName(calls));
    const repeats = exportTable("cmake.zoe", "zones").filter((zone) =>
        zone.text.includes("REPEAT"),
    );
    assert.equal(repeats.length, 7);
});
