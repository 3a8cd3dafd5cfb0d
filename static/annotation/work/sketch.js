// Showing strokes as SVG.

import { config } from "./dom.js";

export function shape(tag, attributes = {}) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// The first point twice, so that a stroke of one point shows as a dot.
export const outline = (coords) => `M${coords[0]} ${coords[1]} ${coords.join(" ")}`;

export const path = ({ coords, color, width }) =>
  shape("path", { d: outline(coords), stroke: color, "stroke-width": width });

export function paint(svg, strokes) {
  svg.setAttribute("viewBox", `0 0 ${config.sketch.size} ${config.sketch.size}`);
  svg.replaceChildren(...strokes.map(path));
  return svg;
}

const identity = ({ coords, color, width }) => `${color} ${width} ${coords}`;

/** Return the strokes after some edits, each of which has a stroke to `add` or to `remove`. */
export function edited(strokes, edits) {
  const result = [...strokes];
  for (const { add, remove } of edits) {
    const place = remove ? result.findLastIndex((stroke) => identity(stroke) === identity(remove)) : -1;
    if (place >= 0) result.splice(place, 1);
    if (add) result.push(add);
  }
  return result;
}

export const newSketch = (strokes, label) =>
  paint(shape("svg", { class: "sketch", role: "img", "aria-label": label }), strokes);
