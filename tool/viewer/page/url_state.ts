// Stores the view in the URL fragment, so that it can be reloaded and bookmarked.
import { PANELS, redraw, setView, state, type Range } from "./state";
import { applyTheme } from "./theme";

function formatRange(range: Range): string {
    return `${Math.round(range.start)}_${Math.round(range.end)}`;
}

function parseRange(text: string | null): Range | null {
    const [start = NaN, end = NaN] = (text ?? "").split("_").map(Number);
    return Number.isFinite(start) && Number.isFinite(end) && start < end ? { start, end } : null;
}

function buildHash(): string {
    const { zone, zoneKey: kind } = state;
    const following = state.capture.live && state.following;
    const params = Object.entries({
        view: following ? "" : formatRange(state.view),
        range: state.range ? formatRange(state.range) : "",
        frames: state.frame === null ? "" : state.frameTrack,
        frame: String(state.frame ?? ""),
        zone: zone ? `${zone.track}_${zone.depth}_${zone.start}` : "",
        kind: kind ? `${kind.kind}_${kind.name}` : "",
        panel: state.panel,
        flame: state.showSamples ? "samples" : "",
        search: state.search,
        tracks: state.trackFilter,
        fold: [...state.folded].join("_"),
        pin: [...state.pinned].join("_"),
        theme: state.theme ?? "",
    });
    return `#${new URLSearchParams(params.filter(([, value]) => value)).toString()}`;
}

let timer = 0;

/** Updates are throttled, because browsers rate-limit history.replaceState. */
export function writeUrlState(): void {
    timer ||= setTimeout(() => {
        timer = 0;
        if (state.capture.tracks.length > 0 && buildHash() !== location.hash) {
            history.replaceState(null, "", buildHash());
        }
    }, 200);
}

/** Returns whether `hash` has a view range. */
export function readUrlState(hash = location.hash): boolean {
    const params = new URLSearchParams(hash.slice(1));
    const getList = (name: string) => (params.get(name) ?? "").split("_").filter(Boolean);
    const [track, depth, start] = getList("zone");
    const kind = /^(cpu|gpu)_(.*)$/s.exec(params.get("kind") ?? "");
    const frame = params.get("frame") ?? "";
    state.range = parseRange(params.get("range"));
    state.frameTrack = params.get("frames") ?? state.frameTrack;
    state.frame = /^\d+$/.test(frame) ? Number(frame) : null;
    state.zone = track ? { track, depth: Number(depth) || 0, start: Number(start) || 0 } : null;
    state.zoneKey = kind && { kind: kind[1] === "gpu" ? "gpu" : "cpu", name: kind[2] ?? "" };
    state.panel = PANELS.find((name) => name === params.get("panel")) ?? "frame";
    state.showSamples = params.get("flame") === "samples";
    state.search = params.get("search") ?? "";
    state.trackFilter = params.get("tracks") ?? "";
    state.folded = new Set(getList("fold"));
    state.pinned = new Set(getList("pin"));
    state.theme = (["light", "dark"] as const).find((name) => name === params.get("theme")) ?? null;
    applyTheme(state.theme);
    const view = parseRange(params.get("view"));
    if (view) {
        state.following = false;
        setView(view.start, view.end);
    }
    redraw();
    return view !== null;
}
