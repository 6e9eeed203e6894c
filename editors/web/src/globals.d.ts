// What build.js supplies.

/** The engine's WebAssembly, as gzip in base 64. */
declare const ENGINE: string;
/** The worker's script. */
declare const WORKER: string;

declare module "*.s" {
  const text: string;
  export default text;
}
