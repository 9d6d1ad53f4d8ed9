// The statistics of all frames, or the explanation of the selected frame.
import { goToFrame, goToZoneAtTime, revealRange, zoomToRange } from "../actions";
import type { Cause, Explanation, FrameMetrics, FrameStats, Summary } from "../data/analysis";
import type { NamedSite, ThreadInterval, Verdict, Wait } from "../data/analysis";
import { watchQuery } from "../data/cache";
import { type Child, createElement, createPropertyList, setChildren, createSwatch } from "../dom";
import {
    formatCount,
    formatDuration,
    formatTimestamp,
    formatPercent,
    formatPlural,
    formatShortSourceLine,
    formatSigned,
} from "../format";
import { createChangeDetector, state, findTrack } from "../state";
import { getTheme, getVerdictColor, VERDICTS } from "../theme";
import { Thumbnail } from "../thumbnail";
import { createZoneLink } from "./names";
import {
    createResultStatus,
    createColumn,
    createLink,
    createPlaceholder,
    type Panel,
} from "./panel";
import { createGauge, createTable } from "./table";

const VERDICT_NAMES: Verdict[] = ["cpu", "gpu", "paced"];

function createVerdictLabel(name: Verdict): HTMLElement {
    const verdict = VERDICT_NAMES.indexOf(name);
    return createElement("span.named", createSwatch(getVerdictColor(verdict)), VERDICTS[verdict]);
}

function createSummaryTable(stats: FrameStats): HTMLElement {
    const summaries: [string, Summary][] = [
        ["Frame time", stats],
        ["CPU time", stats.cpu],
        ["GPU busy", stats.gpu_busy],
        ["Latency", stats.latency],
    ];
    return createTable<[string, Summary]>(
        [
            { title: "", cell: ([name]) => name },
            { title: "Median", cell: ([, item]) => formatDuration(item.p50_ns) },
            { title: "p99", cell: ([, item]) => formatDuration(item.p99_ns) },
            { title: "Worst", cell: ([, item]) => formatDuration(item.max_ns) },
        ],
        summaries.filter(([, item]) => item.count > 0),
    );
}

function createPacingList(stats: FrameStats): HTMLElement {
    const formatRate = (ns: number) => ns > 0 && `${formatCount(Math.round(1e10 / ns) / 10)} fps`;
    const formatShare = (frames: number) =>
        `${formatCount(frames)} (${formatPercent(frames / (stats.timed || 1))})`;
    const verdicts = VERDICT_NAMES.map((name, index): [string, Child] => [
        VERDICTS[index] ?? "",
        stats.verdicts[name] > 0 && formatShare(stats.verdicts[name]),
    ]);
    return createPropertyList(
        ["Average", formatRate(stats.mean_ns)],
        ["1% low", formatRate(stats.low_1_ns)],
        ["Hitches", formatCount(stats.hitches)],
        ["Over budget", formatShare(stats.over_budget)],
        ...verdicts,
    );
}

function createWorstFramesTable({ worst }: FrameStats): HTMLElement {
    // Frames are ranked by the larger of frame time and GPU busy time, so that value gets the
    // gauge.
    const getCostNs = (frame: FrameMetrics) => Math.max(frame.time_ns, frame.gpu_busy_ns);
    const longest = Math.max(...worst.map(getCostNs));
    const createTimeGauge = (frame: FrameMetrics, ns: number) =>
        createGauge(formatDuration(ns), ns === getCostNs(frame) ? ns / longest : 0);
    const makeClickHandler = (frame: FrameMetrics) => () =>
        goToFrame(frame.number, frame.start_ns, Math.max(frame.time_ns, frame.latency_ns));
    const createGpuCell = (frame: FrameMetrics) =>
        frame.gpu_busy_ns > 0 && createTimeGauge(frame, frame.gpu_busy_ns);
    return createTable<FrameMetrics>(
        [
            {
                title: "",
                cell: (frame) => createLink(`Frame ${frame.number}`, makeClickHandler(frame)),
            },
            { title: "Time", cell: (frame) => createTimeGauge(frame, frame.time_ns) },
            { title: "CPU", cell: (frame) => formatDuration(frame.cpu_ns) },
            ...(worst.some(createGpuCell) ? [{ title: "GPU busy", cell: createGpuCell }] : []),
            { title: "Verdict", cell: (frame) => createVerdictLabel(frame.verdict) },
        ],
        worst,
    );
}

function createOverview(stats: FrameStats): Child[] {
    const hint = createElement(
        "p.hint",
        "Click a frame, or press ",
        createElement("kbd", "N"),
        " for the next slow one.",
    );
    return [
        createColumn(formatPlural(stats.count, "frame"), createSummaryTable(stats), hint),
        createElement(
            "div.column.narrow",
            createElement("h2", "Smoothness"),
            createPacingList(stats),
        ),
        createColumn("Worst frames", createWorstFramesTable(stats)),
    ];
}

function describeGrowth(cause: Cause): string {
    const time = `${formatDuration(cause.self_ns)}, usually ${formatDuration(cause.typical_self_ns)}`;
    const calls = `${formatPlural(cause.count, "call")}, usually ${formatCount(cause.typical_count)}`;
    if (cause.growth === "new") {
        return "not in a typical frame";
    }
    return { slower_calls: time, more_calls: calls, both: `${time}; ${calls}` }[cause.growth];
}

function createCauseItem(cause: Cause, maxGrowthNs: number): HTMLElement {
    const { kind, name } = cause;
    const title =
        kind === "cpu" || kind === "gpu"
            ? createZoneLink({ ...cause, kind })
            : kind === "function"
              ? createElement(
                    "span.named",
                    createElement("span", name),
                    createElement("span.tag.neutral", "sampled"),
                )
              : "Outside every zone";
    const path = [cause.lane, ...cause.path].filter(Boolean).join(" › ");
    const source = formatShortSourceLine(cause);
    const threadState = cause.thread?.state;
    const stall =
        (threadState === "preempted" || threadState === "blocked") &&
        `its thread was ${threadState}`;
    return createElement(
        "li",
        createGauge(formatSigned(cause.growth_ns), cause.growth_ns / maxGrowthNs),
        createElement(
            "div",
            createElement("div.line", title, createElement("span", describeGrowth(cause))),
            createElement("div.hint", [path, source, stall].filter(Boolean).join(" · ")),
        ),
    );
}

function createWaitItem({ kind, name, depth, waited_ns, cause }: Wait): HTMLElement {
    const track = state.capture.tracks.find(
        (item) => item.kind === "thread" && item.name === cause?.thread,
    );
    const makeClickHandler =
        ({ name, start_ns, time_ns }: NamedSite & ThreadInterval) =>
        () => {
            zoomToRange({ start: start_ns, end: start_ns + time_ns }, 0.5);
            if (track && name) {
                goToZoneAtTime(track.id, name, start_ns + Math.floor(time_ns / 2));
            }
        };
    const prefix = `${depth > 0 ? "That in turn waited" : "Waited"} ${formatDuration(waited_ns)}`;
    return createElement(
        "p",
        { style: `margin-left:${depth * 14}px` },
        kind === "lock" ? `${prefix} for the lock ` : `${prefix} in `,
        createElement("b", name),
        cause && (kind === "lock" ? ", held by " : " for the job "),
        cause && createLink(cause.name || "code outside every zone", makeClickHandler(cause)),
        cause?.thread && ` on ${cause.thread}`,
    );
}

function createCausesColumn({
    waits,
    causes,
    frame,
    typical_ns,
    gpu_frame,
}: Explanation): HTMLElement {
    const slow = Math.max(frame.time_ns, frame.gpu_busy_ns) >= typical_ns * 1.2;
    const maxGrowthNs = Math.max(...causes.map((cause) => cause.growth_ns));
    return createElement(
        "div.column.wide",
        createElement("h2", slow ? "Why it was slow" : "Against a typical frame"),
        ...waits.map(createWaitItem),
        causes.length > 0
            ? createElement(
                  "ol.causes",
                  ...causes.map((cause) => createCauseItem(cause, maxGrowthNs)),
              )
            : createElement("p.hint", "Nothing in this frame stands out."),
        gpu_frame !== frame.number &&
            causes.some(({ kind }) => kind === "gpu") &&
            createElement(
                "p.hint",
                `The GPU work is that of frame ${gpu_frame}, which ran during this one.`,
            ),
    );
}

function createFrameColumn({ frame, typical_ns, thread }: Explanation): HTMLElement {
    const formatIfPositive = (ns: number | undefined) =>
        ns !== undefined && ns > 0 && formatDuration(ns);
    const states = Object.entries({
        running: thread?.running_ns ?? 0,
        preempted: thread?.preempted_ns ?? 0,
        blocked: thread?.blocked_ns ?? 0,
    }).filter(([, ns]) => ns > frame.time_ns / 50);
    const baselineText = typical_ns > 0 ? `, usually ${formatDuration(typical_ns)}` : "";
    return createColumn(
        createElement("span.line", `Frame ${frame.number}`, createVerdictLabel(frame.verdict)),
        createPropertyList(
            ["Time", formatDuration(frame.time_ns) + baselineText],
            ["CPU time", formatDuration(frame.cpu_ns)],
            ["GPU busy", formatIfPositive(frame.gpu_busy_ns)],
            ["GPU extent", formatIfPositive(frame.gpu_extent_ns)],
            ["Queue delay", formatIfPositive(frame.queue_delay_ns)],
            ["Latency", formatIfPositive(frame.latency_ns)],
            ["Thread", states.map(([name, ns]) => `${formatDuration(ns)} ${name}`).join(", ")],
            ["Major faults", thread?.major_faults ? formatCount(thread.major_faults) : ""],
        ),
        frame.incomplete && createElement("p.warning", "Some of its GPU spans are missing."),
    );
}

function createMessagesColumn({ messages, message_count }: Explanation): Child {
    const createItem = ({ time_ns, level, text }: Explanation["messages"][number]) =>
        createElement(
            `p.message.${level}`,
            createLink(formatTimestamp(time_ns), () =>
                revealRange({ start: time_ns, end: time_ns }),
            ),
            createElement("span", text),
        );
    return (
        message_count > 0 &&
        createColumn(formatPlural(message_count, "message"), ...messages.map(createItem))
    );
}

export class FramePanel implements Panel {
    readonly title = "Frame";
    readonly element = createElement("div.columns");
    private readonly thumbnail = new Thumbnail();
    private readonly hasChanged = createChangeDetector();

    paint(): void {
        const { frameTrack: track, frame } = state;
        if (!findTrack(track)) {
            if (this.hasChanged(null)) {
                const call = createElement("code", "ZOE_FRAME()");
                setChildren(
                    this.element,
                    createPlaceholder("No frames", "Call ", call, " at the end of each frame."),
                );
            }
        } else if (frame === null) {
            const result = watchQuery("summary", { track });
            if (this.hasChanged(result, getTheme())) {
                const { value } = result;
                setChildren(
                    this.element,
                    ...(value ? createOverview(value.frames) : [createResultStatus(result)]),
                );
            }
        } else {
            const result = watchQuery("explanation", { track, frame }, 5000);
            if (this.hasChanged(result, getTheme())) {
                const explanation = result.value?.explanation;
                const parts = explanation
                    ? [
                          createFrameColumn(explanation),
                          createCausesColumn(explanation),
                          createMessagesColumn(explanation),
                      ]
                    : [];
                const thumbnail = explanation && this.thumbnail.showFrame(track, frame);
                setChildren(
                    this.element,
                    ...parts,
                    thumbnail && createElement("div.column.thumbnail-column", thumbnail),
                    !explanation && createResultStatus(result),
                );
            }
        }
    }
}
