// The box that follows the pointer.
import { type Child, createElement, setChildren } from "./dom";

export const tooltip = createElement("div.tooltip", { role: "tooltip", hidden: true });

export function showTooltip(event: MouseEvent, ...content: Child[]): void {
    setChildren(tooltip, ...content);
    tooltip.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const x = Math.min(event.clientX + 14, innerWidth - width - 6);
    const below = event.clientY + 18;
    const y = below + height > innerHeight ? event.clientY - height - 10 : below;
    tooltip.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
}

export function hideTooltip(): void {
    tooltip.hidden = true;
}
