const outlines = {
  overview: "M3 12h4l3-7 4 14 3-7h4",
  exchanges: "M4 8h15l-4-4M20 16H5l4 4",
  attention: "M12 4 3 20h18zM12 10v4M12 17v.1",
  source: "M5 6c0-4 14-4 14 0v12c0 4-14 4-14 0zM5 6c0 4 14 4 14 0M5 12c0 4 14 4 14 0",
  gateway: "M14 4h6v16h-6M3 12h11M10 8l4 4-4 4",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  subscription: "M21 3 3 10l7 4 4 7zM10 14 21 3",
  document: "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h5",
  retry: "M20 12a8 8 0 1 1-3-6.2L20 9M20 4v5h-5",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21c1-8 15-8 16 0",
  nodes: "M4 4h16v6H4zM4 14h16v6H4zM8 7v.1M8 17v.1",
  lock: "M5 11h14v10H5zM8 11V7c0-5 8-5 8 0v4",
  list: "M9 6h11M9 12h11M9 18h11M4 6v.1M4 12v.1M4 18v.1",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5",
  menu: "M4 6h16M4 12h16M4 18h16",
  remove: "M6 6l12 12M18 6 6 18",
  up: "M12 19V5M6 11l6-6 6 6",
};

export type IconName = keyof typeof outlines;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={outlines[name]} />
  </svg>
);
