// The results of tool/analysis, as `zoe report --json` and `zoe diff --json` also give them.

export interface NamedSite {
    name: string;
    file: string;
    line: number;
    wait: string | null;
}

export interface Totals {
    count: number;
    total_ns: number;
    self_ns: number;
    allocations: number;
    allocated_bytes: number;
}

export interface ZoneRow extends NamedSite, Totals {
    kind: "cpu" | "gpu";
    self_per_frame_ns: number;
    min_ns: number;
    mean_ns: number;
    p50_ns: number | null;
    p99_ns: number | null;
    max_ns: number;
}

export interface TreeNode extends Totals {
    name: string;
    depth: number;
    wait: string | null;
}

/** Threads of one name, or a GPU queue. Each node comes before its children. */
export interface TreeGroup {
    name: string;
    kind: "cpu" | "gpu";
    threads: number;
    measured_ns: number;
    nodes: TreeNode[];
}

export type Verdict = "cpu" | "gpu" | "paced";

export interface FrameMetrics {
    number: number;
    start_ns: number;
    time_ns: number;
    cpu_ns: number;
    gpu_busy_ns: number;
    gpu_extent_ns: number;
    queue_delay_ns: number;
    latency_ns: number;
    verdict: Verdict;
    incomplete: boolean;
}

export interface Summary {
    count: number;
    mean_ns: number;
    p50_ns: number;
    p99_ns: number;
    max_ns: number;
}

export interface FrameStats extends Summary {
    timed: number;
    low_1_ns: number;
    cpu: Summary;
    gpu_busy: Summary;
    latency: Summary;
    verdicts: Record<Verdict, number>;
    hitches: number;
    budget_ns: number;
    over_budget: number;
    worst: FrameMetrics[];
}

export interface ThreadState {
    state: "running" | "preempted" | "blocked" | "unknown";
    running_ns: number;
    preempted_ns: number;
    blocked_ns: number;
    major_faults: number;
}

export interface Cause extends NamedSite {
    kind: "cpu" | "gpu" | "function" | "no_zone";
    lane: string;
    path: string[];
    growth: "slower_calls" | "more_calls" | "both" | "new";
    growth_ns: number;
    self_ns: number;
    typical_self_ns: number;
    count: number;
    typical_count: number;
    thread: ThreadState | null;
}

export interface ThreadInterval {
    thread: string;
    start_ns: number;
    time_ns: number;
}

/** The waits for one lock, or for jobs in one zone. A wait with `depth` > 0 blocked the previous
 * wait's cause. */
export interface Wait extends NamedSite {
    kind: "lock" | "job";
    depth: number;
    waits: number;
    waited_ns: number;
    cause: (NamedSite & ThreadInterval) | null;
}

export interface Explanation {
    waits: Wait[];
    frame: FrameMetrics;
    typical_ns: number;
    gpu_frame: number;
    causes: Cause[];
    thread: ThreadState | null;
    message_count: number;
    messages: { time_ns: number; level: string; text: string }[];
}

/** `low` and `high` bound the change, with 95% confidence. */
export interface Change {
    base: number;
    new: number;
    change: number;
    low: number;
    high: number;
    judgement: "same" | "better" | "worse" | "unclear";
}

export interface ZoneChange extends NamedSite {
    kind: "cpu" | "gpu";
    presence: "both" | "added" | "removed";
    self_ns: Change;
    base_count: number;
    new_count: number;
}

export interface Comparison {
    regression: boolean;
    per: "frame" | "run";
    machine_differences: { property: string; base: string; other: string }[];
    metrics: Record<string, Change>;
    zones: ZoneChange[];
}
