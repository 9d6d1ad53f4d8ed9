// Caches query responses, so that drawing never waits. Each redraw repeats its queries, and each
// response schedules another redraw.
import { redraw, state } from "../state";
import type { QueryResponse, Params, QueryName } from "./queries";
import { makeQueryKey, source } from "./source";

/** Immutable, so comparing identities detects a change. */
export interface Result<T> {
    readonly value?: T;
    readonly progress?: number;
    readonly needsServer?: boolean;
    readonly error?: string;
}

interface Entry {
    result: Result<unknown>;
    isLoading: boolean;
    version: number;
    requestTimeMs: number;
}

const MAX_ENTRIES = 160;
const MAX_REQUESTS = 5;
const POLL_MS = 120;
/** The server cancels an analysis that is not polled for slightly longer than this. */
const STALE_MS = 400;
const LOADING: Result<never> = {};
const NEEDS_SERVER: Result<never> = { needsServer: true };
const entries = new Map<string, Entry>(); // least recently used first
let activeRequestCount = 0;

async function loadEntry<N extends QueryName>(
    name: N,
    params: Params<N>,
    entry: Entry,
): Promise<void> {
    entry.isLoading = true;
    entry.version = state.capture.version;
    entry.requestTimeMs = performance.now();
    activeRequestCount++;
    try {
        const response = await source.sendQuery(name, params);
        if (response === null) {
            entry.result = NEEDS_SERVER;
        } else if ("pending" in response) {
            entry.result = { value: entry.result.value, progress: response.pending };
        } else {
            entry.result = { value: response };
        }
    } catch (error) {
        entry.result = { value: entry.result.value, error: (error as Error).message };
    }
    activeRequestCount--;
    entry.isLoading = false;
    redraw();
}

let timer = 0;

function scheduleRedraw(): void {
    timer ||= setTimeout(() => {
        timer = 0;
        redraw();
    }, POLL_MS);
}

/** Returns the cached result, and sends the query if that is missing or outdated. After the capture
 * changes, a response that is not final is reused until it is `maxAgeMs` old. */
export function watchQuery<N extends QueryName>(
    name: N,
    params: Params<N>,
    maxAgeMs = 1500,
): Result<QueryResponse<N>> {
    if (source.isUnavailable(name, params)) {
        return NEEDS_SERVER;
    }
    const key = makeQueryKey(name, params);
    const entry = entries.get(key) ?? {
        result: LOADING,
        isLoading: false,
        version: -1,
        requestTimeMs: -Infinity,
    };
    entries.delete(key);
    entries.set(key, entry);
    if (entries.size > MAX_ENTRIES) {
        entries.delete(entries.keys().next().value ?? "");
    }
    const isPending = entry.result.progress !== undefined;
    const { final, stale } = (entry.result.value ?? {}) as { final?: boolean; stale?: boolean };
    // Only a live capture changes; for a file, only tiles change, as their records are read.
    const canChange = entry.version < 0 || (final === undefined ? state.capture.live : !final);
    if (
        !entry.isLoading &&
        (isPending || stale || (canChange && entry.version !== state.capture.version))
    ) {
        if (
            performance.now() - entry.requestTimeMs <
            (isPending ? POLL_MS : stale ? STALE_MS : maxAgeMs)
        ) {
            scheduleRedraw();
        } else if (activeRequestCount < MAX_REQUESTS) {
            void loadEntry(name, params, entry);
        }
    }
    return entry.result as Result<QueryResponse<N>>;
}

/** Returns the cached response, without sending a query. */
export function peekCache<N extends QueryName>(
    name: N,
    params: Params<N>,
): QueryResponse<N> | undefined {
    return entries.get(makeQueryKey(name, params))?.result.value as QueryResponse<N> | undefined;
}

export function evictQueries(prefix = ""): void {
    for (const key of [...entries.keys()].filter((item) => item.startsWith(prefix))) {
        entries.delete(key);
    }
}

export function isIdle(): boolean {
    return activeRequestCount === 0;
}
