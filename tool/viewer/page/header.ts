// The bar along the top, and the notices under it.
import { reportFailure, goToSlowFrame, toggleFollowing, toggleTheme } from "./actions";
import { source } from "./data/source";
import { createButton, type Child, createElement, setChildren, createIcon } from "./dom";
import { formatCount, formatDuration, formatPlural } from "./format";
import { showHelp } from "./help";
import { createChangeDetector, redraw, state, findTrack } from "./state";

function createLiveControls(connected: boolean): Child[] {
    const { following, isSelectingProgram } = state;
    const name = state.capture.processes[state.capture.tracks[0]?.process ?? 0]?.name || "capture";
    const toggleProgramList = () => {
        state.isSelectingProgram = !isSelectingProgram;
        redraw();
    };
    const label = connected ? (following ? "Live" : "Paused") : "Ended";
    return [
        createElement(`span.badge.${label.toLowerCase()}`, { role: "status" }, label),
        connected &&
            createButton(following ? "Pause" : "Follow", toggleFollowing, {
                title: "Pause, or follow the newest frames (Space)",
                "data-key": "follow",
            }),
        createElement("a.button", { href: source.downloadUrl, download: `${name}.zoe` }, "Save"),
        createButton("Programs", toggleProgramList, { "aria-pressed": String(isSelectingProgram) }),
    ];
}

export class Header {
    private readonly title = createElement("h1");
    private readonly summary = createElement("span.summary");
    private readonly live = createElement("div.tools");
    private readonly slowFrameControls = createElement(
        "div.tools",
        createElement("span.hint", "Slow frames"),
        createButton(createIcon("back"), () => reportFailure(goToSlowFrame(-1)), {
            class: "icon",
            title: "Previous slow frame (P)",
        }),
        createButton(createIcon("forward"), () => reportFailure(goToSlowFrame(1)), {
            class: "icon",
            title: "Next slow frame (N)",
        }),
    );
    readonly element: HTMLElement;
    readonly notices = createElement("div.notices", { role: "status" });
    private readonly textChanged = createChangeDetector();
    private readonly liveChanged = createChangeDetector();
    private readonly noticesChanged = createChangeDetector();

    constructor(private readonly search: HTMLElement) {
        this.element = createElement(
            "header",
            createElement("span.logo", { title: "Zoetrope" }, createIcon("logo")),
            this.title,
            this.live,
            this.summary,
            this.slowFrameControls,
            search,
            createButton(createIcon("theme"), toggleTheme, {
                class: "icon",
                title: "Light or dark (T)",
            }),
            createButton(createIcon("help"), showHelp, { class: "icon", title: "Help (?)" }),
        );
    }

    paint(): void {
        const { title, tracks, processes, end, live, notices } = state.capture;
        const name = title || processes[tracks[0]?.process ?? -1]?.name || "Zoetrope";
        const frameSet = findTrack(state.frameTrack)?.frames;
        const metrics = [
            tracks.length > 0 && formatDuration(end),
            frameSet &&
                (frameSet.first
                    ? `frames ${formatCount(frameSet.first)} to ${formatCount(frameSet.last)}`
                    : formatPlural(frameSet.last + 1, "frame")),
            frameSet?.mean && `${formatCount(Math.round(1e9 / frameSet.mean))} fps`,
        ];
        const summary = metrics.filter(Boolean).join("  ·  ");
        if (this.textChanged(name, summary)) {
            document.title = name === "Zoetrope" ? name : `${name} · Zoetrope`;
            setChildren(this.title, name);
            setChildren(this.summary, summary);
            this.slowFrameControls.hidden = !frameSet;
            this.search.hidden = tracks.length === 0;
        }
        const connected =
            live && tracks.length > 0 ? live.connected && !state.serverError : undefined;
        if (this.liveChanged(connected, state.following, state.isSelectingProgram)) {
            setChildren(
                this.live,
                ...(connected === undefined ? [] : createLiveControls(connected)),
            );
        }
        const noticeTexts =
            tracks.length > 0 ? [state.serverError, live?.problem, ...notices] : notices;
        if (this.noticesChanged(...noticeTexts)) {
            setChildren(
                this.notices,
                ...noticeTexts.map((text) => text && createElement("p", text)),
            );
        }
    }
}
