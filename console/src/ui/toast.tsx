import { useState } from "preact/hooks";

interface Toast {
  text: string;
  tone: "good" | "bad";
}

let show: (toast: Toast) => void = () => {};

export const toast = (text: string, tone: Toast["tone"] = "good") => show({ text, tone });

export function Toasts() {
  const [current, setCurrent] = useState<Toast>();
  show = (next) => {
    setCurrent(next);
    setTimeout(() => setCurrent((shown) => (shown === next ? undefined : shown)), next.tone === "bad" ? 15_000 : 4000);
  };
  return (
    <div class="toasts" role="status">
      {current && <p class={`notice ${current.tone}`}>{current.text}</p>}
    </div>
  );
}
