// The query interface: the parameters and response of every query. tool/viewer/queries implements
// it. Times are nanoseconds from the start of the capture.
import type { Comparison, Explanation, FrameStats, TreeGroup, ZoneRow } from "./analysis";

/** A tile of level L has this many bins of 2^L ns. */
export const TILE_BINS = 1024;
/** A tile of the strip has this many bins of 2^L frames. */
export const FRAME_BINS = 512;

export const Flag = {
    Unfinished: 1,
    Uncertain: 2,
    Spike: 4,
    Slow: 8,
    /** The duration is a lower bound. */
    AtLeast: 16,
    Untimed: 32,
    /** The flags that keep a zone visible at every zoom level. */
    Notable: 1 | 4 | 8,
    /** The bits from this one up hold a frame's verdict, or a message's level. */
    CategoryShift: 6,
} as const;

export const FrameFlag = { Untimed: 1, Incomplete: 2 } as const;

export interface FrameSet {
    main: boolean;
    thumbnails: boolean;
    first: number;
    last: number;
    end: number;
    median: number;
    mean: number;
    /** The threshold above which a frame is slow. */
    slow: number;
}

export interface Track {
    id: string;
    kind: "frames" | "thread" | "gpu" | "plot" | "messages";
    process: number;
    name: string;
    detail: string;
    unit?: string;
    frames?: FrameSet;
}

export interface Capture {
    version: number;
    title: string;
    /** The capture's start on the program's clock. It moves when old frames are dropped. */
    origin: number;
    end: number;
    budget: number;
    /** The name of the capture to compare with, or "". */
    baseline: string;
    /** How many times a baseline has been selected. */
    baselines: number;
    /** `links` is set if the capture has jobs, locks or fibers. */
    samples: boolean;
    links: boolean;
    live?: { connected: boolean; target: string; problem: string };
    notices: string[];
    processes: { name: string; detail: string; pid: number; end: number }[];
    tracks: Track[];
    gaps: { process: number; start: number; end: number; events: number }[];
}

export interface Site {
    name: string;
    file: string;
    line: number;
    color: number;
    wait: number;
}

export interface ZoneDetails {
    text?: string;
    color?: number;
    frame?: number;
    submit?: number;
    submitter?: string;
    error?: number;
    /** Set on each slice of a call that a fiber switch interrupted. Only the last slice has
     * `earlier` and `waited`. */
    slice?: { suspended: boolean; resumed: boolean; earlier: number; waited: number };
}

/** Times in a tile are relative to `start`, and each `site` is an index into `sites`. */
export interface Tile {
    start: number;
    /** The capture's end time when the tile was built. */
    known: number;
    /** No zones are merged into bars. */
    exact: boolean;
    /** The tile was built from the index; a query with `refine` would decode the zones. */
    refinable: boolean;
    final: boolean;
    rows: {
        track: string;
        depth: number;
        zones: [
            at: number,
            time: number,
            site: number,
            self: number,
            flags: number,
            more?: ZoneDetails,
        ][];
        bars: [
            at: number,
            time: number,
            site: number,
            count: number,
            longest: number,
            flags?: number,
        ][];
    }[];
    plots: { track: string; points: [at: number, last: number, min?: number, max?: number][] }[];
    sites: Site[];
}

export type Frame = [
    number: number,
    start: number,
    time: number,
    cpu: number,
    gpuBusy: number,
    verdict: number,
    flags: number,
    latency: number,
    gpuExtent: number,
];

/** All zones of one name. */
export interface ZoneKey {
    kind: "cpu" | "gpu";
    name: string;
}

export interface ZoneLocation {
    track: string;
    /** -1 if it is not known. */
    depth: number;
    start: number;
    duration: number;
}

/** Connects the time `here` in the selected zone to `time` in the zone `name` on `track`. */
export interface Link {
    kind: "queued" | "queued_by" | "waited_for" | "held_by" | "resumes";
    here: number;
    track: string;
    time: number;
    name: string;
}

/** A node follows its parent in the list. `parent` is 0 at the top level. */
export interface SampleNode {
    id: number;
    parent: number;
    kind: "process" | "thread" | "zone" | "function";
    name: string;
    module: string;
    file: string;
    line: number;
    total_ns: number;
    self_ns: number;
}

export interface Message {
    time: number;
    level: number;
    thread: string;
    text: string;
}

export interface Program {
    pid: number;
    name: string;
    build: string;
    age: number;
    problem: string;
}

export interface Profile {
    /** The count of names; `zones` may omit those with the least self time. */
    names: number;
    zones: ZoneRow[];
    tree?: TreeGroup[];
    damaged_chunks: number;
}

/** One frame of a track, or a range of time on one track or on all. */
export interface Selection {
    track?: string;
    frame?: number;
    from?: number;
    until?: number;
}

type NoParams = Record<string, never>;
type Query<Params, Response> = { params: Params; response: Response };

export interface Queries {
    /** With `unless`, the server waits up to 1 s for the version to differ from that value. */
    capture: Query<{ unless?: number }, Capture>;
    tile: Query<{ level: number; index: number; refine?: 1 }, Tile>;
    frames: Query<{ track: string; level: number; index: number }, { frames: Frame[] }>;
    slow: Query<{ track: string; after?: number; before?: number }, { frames: Frame[] }>;
    find: Query<
        ZoneKey & { from: number; direction: number },
        { location?: ZoneLocation; resume?: number }
    >;
    texts: Query<
        { track: string; depth: number; start: number; end: number },
        { texts: string[]; more: boolean }
    >;
    messages: Query<{ text?: string; from?: number }, { messages: Message[]; next?: number }>;
    thumbnail: Query<{ track: string; frame: number }, { frame?: number; jpeg?: string }>;
    links: Query<
        { track: string; name: string; start: number; end: number; suspended: number },
        { links: Link[]; fiber: string }
    >;
    samples: Query<Selection, { samples: number; nodes: SampleNode[] }>;
    programs: Query<NoParams, { programs: Program[] }>;
    summary: Query<{ track: string }, { frames: FrameStats }>;
    explanation: Query<{ track: string; frame: number }, { explanation: Explanation }>;
    /** With `text`, these two return only the names that contain it, and no tree. */
    profile: Query<{ text?: string }, Profile>;
    selection: Query<Selection & { text?: string }, Profile>;
    kind: Query<
        ZoneKey,
        { zone: ZoneRow; histogram: { ns: number; count: number }[]; worst: ZoneLocation }
    >;
    comparison: Query<
        NoParams,
        { comparison: Comparison; baseline_fault?: string; capture_fault?: string }
    >;
}

export type QueryName = keyof Queries;
export type Params<N extends QueryName> = Queries[N]["params"];
export type QueryResponse<N extends QueryName> = Queries[N]["response"];

/** An analysis is in progress; `pending` is the fraction done. */
export interface Pending {
    pending: number;
}

export type Command = "attach" | "baseline";
