// A file's bytes, and the text that an editor shows for them.

import { type Bytes, fromBase64, toBase64 } from "../bytes";

/** A file in UTF-8 is kept as text, with its byte order mark and its line ends. */
export type Content = { text: string } | { base64: string };

const ONE_BYTE = new TextDecoder("windows-1252");
const ONE_BYTE_CHARACTERS: string = ONE_BYTE.decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));

export function contentOf(bytes: Bytes): Content {
  try {
    return { text: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) };
  } catch {
    return { base64: toBase64(bytes) };
  }
}

export function bytesOf(content: Content): Bytes {
  return "text" in content ? new TextEncoder().encode(content.text) : fromBase64(content.base64);
}

function decode(content: Content): { text: string; isOneByte: boolean } {
  if ("text" in content) return { text: content.text, isOneByte: false };
  const bytes = bytesOf(content);
  const wide = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  return { text: (wide ? new TextDecoder(wide) : ONE_BYTE).decode(bytes), isOneByte: !wide };
}

/** The text, with plain line ends, unless the file is not text. */
export function textOf(content: Content): string | undefined {
  const { text } = decode(content);
  return text.includes("\0") ? undefined : text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/**
 * The file with new text, and with its old line ends. An old encoding is kept if it can be, since then even the
 * bytes of one that was misread stay as they were.
 */
export function edited(old: Content, text: string): Content {
  const { text: before, isOneByte } = decode(old);
  const after =
    (before.startsWith("\uFEFF") ? "\uFEFF" : "") + text.replaceAll("\n", before.match(/\r?\n/)?.[0] ?? "\n");
  const codes = isOneByte ? Array.from(after, (character) => ONE_BYTE_CHARACTERS.indexOf(character)) : [-1];
  return codes.includes(-1) ? { text: after } : contentOf(Uint8Array.from(codes));
}
