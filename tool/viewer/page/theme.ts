// The colours of the canvases. style.css defines them, so that page and canvas agree.

const COLOR_NAMES = [
    "surface",
    "raised",
    "line",
    "text",
    "muted",
    "accent",
    "cpu",
    "gpu",
    "paced",
    "slow",
    "warning",
    "zone-text",
] as const;

export const colors = {} as Record<(typeof COLOR_NAMES)[number], string>;
export const FONT = '11px system-ui, "Segoe UI", Roboto, "Noto Sans", "DejaVu Sans", sans-serif';

export type Theme = "light" | "dark";
let currentTheme: Theme = "dark";
const zoneColors = new Map<string, string>();

/** A null `override` selects the system's theme. */
export function applyTheme(override: Theme | null): void {
    currentTheme =
        override ?? (matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark");
    document.documentElement.dataset.theme = currentTheme;
    const style = getComputedStyle(document.documentElement);
    for (const name of COLOR_NAMES) {
        colors[name] = style.getPropertyValue(`--${name}`).trim();
    }
    zoneColors.clear();
}

export function getTheme(): Theme {
    return currentTheme;
}

// Red is reserved for slow frames and errors.
const HUES = [58, 80, 102, 128, 150, 172, 194, 216, 238, 260, 282, 304, 326, 346];

function hashToHue(name: string): number {
    let hash = 2166136261;
    for (let i = 0; i < name.length; i++) {
        hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
    }
    return HUES[(hash >>> 8) % HUES.length] ?? 0;
}

/** `customColor` gives the hue; the theme gives the lightness, so that labels stay readable. */
export function getZoneColor(name: string, customColor = 0, waiting = false): string {
    const key = customColor || waiting ? `\0${waiting ? 0 : customColor}` : name;
    let color = zoneColors.get(key);
    if (color === undefined) {
        const lightness = currentTheme === "dark" ? 0.73 : 0.8;
        const hex = (customColor & 0xffffff).toString(16).padStart(6, "0");
        if (customColor && !waiting) {
            color = `oklch(from #${hex} ${lightness} min(c, 0.14) h)`;
        } else if (waiting) {
            color = `oklch(${currentTheme === "dark" ? 0.38 : 0.89} 0.01 260)`;
        } else {
            color = `oklch(${lightness} 0.1 ${hashToHue(name)})`;
        }
        zoneColors.set(key, color);
    }
    return color;
}

export const VERDICTS = ["CPU-bound", "GPU-bound", "Paced"];

export function getVerdictColor(verdict: number): string {
    return [colors.cpu, colors.gpu][verdict] ?? colors.paced;
}
