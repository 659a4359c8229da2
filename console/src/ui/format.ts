const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (n: number) => whole.format(n);
export const short = (n: number) => compact.format(n);
export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const rate = (perSecond: number) =>
  `${perSecond > 0 && perSecond < 0.1 ? "<0.1" : short(Math.round(perSecond * 10) / 10)}/s`;
export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const messageOf = (error: unknown) => capital(error instanceof Error ? error.message : String(error));

export function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${short(ms)} ms`;
  if (ms < 60_000) return `${+(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}

const spellings: Record<string, string> = { oauth2: "OAuth2", id: "ID" };
for (const word of ["URL", "TLS", "CA", "XML", "CSV", "ARN", "SNS", "SQL", "SASL", "API"])
  spellings[word.toLowerCase()] = word;

/** Turns managementUrl into "Management URL". */
export function words(name: string): string {
  const parts = name.split(/(?<=[a-z0-9])(?=[A-Z])/).map((part) => part.toLowerCase());
  return capital(parts.map((part) => spellings[part] ?? part).join(" "));
}
