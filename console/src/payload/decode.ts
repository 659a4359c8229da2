import { isJson } from "../api/json";
import type { StoredFile } from "../api/types";

export interface Payload {
  /** A hex dump, if it is binary. */
  text: string;
  binary: boolean;
  charset: string;
  /** Nothing states the character set, and it is not UTF-8. */
  guessed?: boolean;
  gzipped: boolean;
  /** There is more than text shows. */
  cut: boolean;
}

type Bytes = Uint8Array<ArrayBuffer>;

const hexDumpBytes = 2048;

/** Reads at most limit bytes, before and after unpacking, however large the body is. */
export async function decode(body: ReadableStream<Bytes>, file: StoredFile, limit: number): Promise<Payload> {
  const stored = await take(body, limit);
  const unpacked = stored.bytes[0] === 0x1f && stored.bytes[1] === 0x8b ? await gunzip(stored.bytes, limit) : undefined;
  const gzipped = !!unpacked?.bytes.length;
  const { bytes } = gzipped ? unpacked : stored;
  const cut = stored.cut || (gzipped && unpacked.cut);
  const known = knownCharsets(bytes, file);
  for (const charset of [...known, "windows-1252"]) {
    const text = textIn(charset, bytes, cut);
    if (text !== undefined) return { text, binary: false, charset, guessed: !known.includes(charset), gzipped, cut };
  }
  return {
    text: hexDump(bytes.subarray(0, hexDumpBytes)),
    binary: true,
    charset: "",
    gzipped,
    cut: bytes.length > hexDumpBytes,
  };
}

const gunzip = (bytes: Bytes, limit: number) =>
  take(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")), limit);

/** A stream that breaks off gives what came before, as cut. */
async function take(stream: ReadableStream<Bytes>, limit: number): Promise<{ bytes: Bytes; cut: boolean }> {
  const reader = stream.getReader();
  const chunks: Bytes[] = [];
  let cut = true;
  for (let size = 0; size <= limit;) {
    const chunk = await reader.read().catch(() => undefined);
    if (!chunk?.value) {
      cut = !chunk;
      break;
    }
    chunks.push(chunk.value);
    size += chunk.value.length;
  }
  reader.cancel().catch(() => {});
  return { bytes: new Uint8Array(await new Blob(chunks).slice(0, limit).arrayBuffer()), cut };
}

/** In the order in which the hub tries them. */
function knownCharsets(bytes: Bytes, { contentType = "", contentEncoding = "", charset }: StoredFile): string[] {
  const [a, b, c, d] = bytes;
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return ["utf-16le"];
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return ["utf-16be"];
  if (a === 0xef && b === 0xbb && c === 0xbf) return ["utf-8"];
  const start = String.fromCharCode(...bytes.subarray(0, 200));
  const stated = [
    /charset="?([\w-]+)/i.exec(contentType)?.[1],
    /(?:utf|iso|windows|cp)[\w-]+/i.exec(contentEncoding)?.[0],
    /^<\?xml[^>]*encoding=["'](?!utf-16)([\w-]+)/i.exec(start)?.[1],
    charset,
  ];
  return [...stated.flatMap((name) => name?.toLowerCase() ?? []), "utf-8"];
}

function textIn(charset: string, bytes: Bytes, cut: boolean): string | undefined {
  try {
    // As a stream, a character that the cut went through is no error.
    const text = new TextDecoder(charset, { fatal: true }).decode(bytes, { stream: cut });
    // eslint-disable-next-line no-control-regex -- these tell binary from text
    return /[\x00-\x08\x0e-\x19]/.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

function hexDump(bytes: Bytes): string {
  const lines = [];
  for (let at = 0; at < bytes.length; at += 8) {
    const row = [...bytes.subarray(at, at + 8)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${at.toString(16).padStart(4, "0")}  ${hex.padEnd(23)}  ${letters}`);
  }
  return lines.join("\n");
}

/** Changes only the space between tokens, so numbers, escapes and repeated keys stay as written. Other text is returned as it is. */
export function indentJson(text: string): string {
  const deepest = 20;
  if (!isJson(text)) return text;
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, deepest));
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    return token === "," ? token + newLine() : token === ":" ? ": " : token.trim();
  });
}
