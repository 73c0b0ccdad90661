const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  sessions: "M4 4h7v5H4zM13 15h7v5h-7zM7.5 9v8.5H13M15 6.5h5",
  messages: "M3 6h18v13H3zM3 7l9 7 9-7",
  maintenance: "M4 7h9M17 7h3M4 17h3M11 17h9M13 4.5h4v5h-4zM7 14.5h4v5H7z",
  person: "M12 4a4 4 0 100 8 4 4 0 000-8zM4.5 20c1-3.5 4-5 7.5-5s6.5 1.5 7.5 5",
  bell: "M6 17V11a6 6 0 0112 0v6l1.5 1.5h-15zM10.5 21.5h3",
  folder: "M3 6h6l2 2.5h10V19H3z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  chevron: "M9.5 6l6 6-6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 018 0v3",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
