/** Line drawings on a square of 20. */

const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FRAME = "M2.5 3.5h15v13h-15z";

const PATHS = {
  window: `${circle(10, 10, 3.2)}M10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4`,
  crosshair: "M10 2v5.5M10 12.5V18M2 10h5.5M12.5 10H18",
  pan: "M10 2v16M2 10h16M7.8 4.2 10 2l2.2 2.2M7.8 15.8 10 18l2.2-2.2M4.2 7.8 2 10l2.2 2.2M15.8 7.8 18 10l-2.2 2.2",
  zoom: `${circle(8.5, 8.5, 5.5)}M12.5 12.5l5 5M6 8.5h5M8.5 6v5`,
  turn: "M16.5 10a6.5 6.5 0 1 1-2.3-5M14.8 1.8v3.7h-3.7M10 9.7v.6",
  length: "M2 14 14 2l4 4L6 18zM5.5 10.5l1.8 1.8M8 8l1.2 1.2M10.5 5.5l1.8 1.8",
  angle: "M13 3.5 3 16.5h14.5M7.6 10.6a7.5 7.5 0 0 1 3 5.9",
  region: "M2 10a8 5.5 0 1 0 16 0a8 5.5 0 1 0-16 0M7.5 10h.1M10 10h.1M12.5 10h.1",
  invert: `${circle(10, 10, 7)}M10 3v14M11.2 3.3v13.4M12.4 3.6v12.8M13.6 4.2v11.6M14.8 5.2v9.6M16 7v6`,
  single: FRAME,
  planes: `${FRAME}M11.5 3.5v13M11.5 10h6`,
  compare: `${FRAME}M10 3.5v13`,
  four: `${FRAME}M10 3.5v13M2.5 10h15`,
  link: "M8 6.5H5.5a3.5 3.5 0 0 0 0 7H8M12 6.5h2.5a3.5 3.5 0 0 1 0 7H12M6.5 10h7",
  slab: "M10 3l8 3.7-8 3.7-8-3.7zM2 10.2l8 3.7 8-3.7M2 13.6l8 3.7 8-3.7",
  cine: "M6 3.5v13l10.5-6.5z",
  straighten: "M4.5 10a5.5 6.5 0 1 0 11 0a5.5 6.5 0 1 0-11 0M10 1v18",
  menu: "M6.5 8.5 10 12l3.5-3.5",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): SVGElement {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.ariaHidden = "true";
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
