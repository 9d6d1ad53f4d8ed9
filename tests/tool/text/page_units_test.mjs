// The viewer's side of units_cases.tsv. units_test.c checks the C code against the same rows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { formatBytes, formatDuration } from "../../../tool/viewer/page/format.ts";

const FORMATTERS = { duration: formatDuration, bytes: formatBytes };

test("durations and sizes match the shared cases", () => {
    const table = readFileSync(new URL("units_cases.tsv", import.meta.url), "utf8");
    const rows = table.trimEnd().split("\n").slice(1);
    assert.notEqual(rows.length, 0);
    for (const row of rows) {
        const [format, value, expected] = row.split("\t");
        assert.equal(FORMATTERS[format](Number(value)), expected, row);
    }
});
