import { Base64 } from "js-base64";

export type Bytes = Uint8Array<ArrayBuffer>;

export const fromBase64 = (text: string): Bytes => Base64.toUint8Array(text) as Bytes;
export const toBase64 = (bytes: Bytes, isForAddress = false): string => Base64.fromUint8Array(bytes, isForAddress);

export function pack(bytes: Bytes): Response {
  return new Response(new Blob([bytes]).stream().pipeThrough(new CompressionStream("gzip")));
}

/** Reading the result fails as soon as it has given more than `most` bytes. */
export function unpack(bytes: Bytes, most = Number.POSITIVE_INFINITY): Response {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, rest) {
      size += piece.length;
      if (size > most) throw new RangeError("it is too large");
      rest.enqueue(piece);
    },
  });
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit));
}
