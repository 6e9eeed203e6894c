// The display, the keys, the sound and the Digital Lab Sim. The page of `--web` and the workbench share them.

/**
 * @typedef {{ columns: number, rows: number, rgb: Uint8Array }} Picture
 * @typedef {{ pitch: number, milliseconds: number, instrument: number, volume: number }} Note
 */

/** Pictures arrive unevenly. Keeping this many gives each refresh of the screen a new one, and adds little delay. */
const MOST_WAITING = 2;
/** Segments a to g of a digit, and its point. */
const SEGMENTS = ["M3 1h6", "M10 2v6", "M10 10v6", "M3 17h6", "M2 10v6", "M2 2v6", "M3 9h6", "M12.5 17h.1"];
/** @type {Record<string, string>} */
const NAMED_KEYS = { Enter: "\n", Backspace: "\b", Escape: "\x1b", Delete: "\x7f" };
/** @type {OscillatorType[]} A wave for each family of sixteen General MIDI instruments. */
const WAVES = ["triangle", "sine", "sawtooth", "sawtooth", "square", "square", "sine", "triangle"];

/**
 * The character that a program gets for a key, unless the key is the browser's.
 * @param {KeyboardEvent} event
 * @returns {string | undefined}
 */
export function characterOf(event) {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
  return isShortcut ? undefined : [...event.key].length === 1 ? event.key : NAMED_KEYS[event.key];
}

/** It gives its canvas the property `--shape`, which is the picture's width over its height. */
export class BitmapDisplay {
  #canvas;
  #image = new ImageData(1, 1);
  #unit = [1, 1];
  /** @type {Picture[]} */
  #waiting = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    [canvas.width, canvas.height] = [1, 1];
  }

  /** @param {number[]} unit The width and the height of one unit. */
  shape(unit = this.#unit) {
    this.#unit = unit;
    const canvas = this.#canvas;
    canvas.style.setProperty("--shape", String((canvas.width * unit[0]) / (canvas.height * unit[1])));
  }

  /** @param {Picture} picture */
  show(picture) {
    if (this.#waiting.length === 0) requestAnimationFrame(() => this.#draw());
    if (this.#waiting.push(picture) > MOST_WAITING) this.#waiting.shift();
  }

  /** Draws the oldest waiting picture, and asks to be called at the next refresh if there are more. */
  #draw() {
    const picture = this.#waiting.shift();
    if (!picture) return;
    if (this.#waiting.length > 0) requestAnimationFrame(() => this.#draw());
    const { columns, rows, rgb } = picture;
    if (this.#image.width !== columns || this.#image.height !== rows) {
      [this.#image, this.#canvas.width, this.#canvas.height] = [new ImageData(columns, rows), columns, rows];
      this.shape();
    }
    const pixels = new Uint32Array(this.#image.data.buffer);
    for (let at = 0, from = 0; at < pixels.length; at++, from += 3) {
      pixels[at] = 0xff000000 | (rgb[from + 2] << 16) | (rgb[from + 1] << 8) | rgb[from];
    }
    this.#canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
  }
}

export class Speaker {
  /** @type {AudioContext | undefined} */
  #audio;

  /** A browser plays sound only after the user has done something. */
  switchOn() {
    this.#audio ??= new AudioContext();
  }

  switchOff() {
    this.#audio?.close();
    this.#audio = undefined;
  }

  /** @param {Note} note */
  play({ pitch, milliseconds, instrument, volume }) {
    const audio = this.#audio;
    if (!audio) return;
    const end = audio.currentTime + milliseconds / 1000;
    const tone = new OscillatorNode(audio, { type: WAVES[instrument >> 4], frequency: 440 * 2 ** ((pitch - 69) / 12) });
    const loudness = new GainNode(audio, { gain: volume / 127 / 5 });
    loudness.gain.setTargetAtTime(0, end, 0.02);
    tone.connect(loudness).connect(audio.destination);
    tone.start();
    tone.stop(end + 0.2);
  }
}

export class LabSim {
  #segments;
  #keys;

  /**
   * @param {HTMLElement} digits
   * @param {HTMLElement} keypad
   * @param {(key: number) => void} press
   */
  constructor(digits, keypad, press) {
    this.#segments = [0, 1].map(() => {
      const svg = "http://www.w3.org/2000/svg";
      const digit = digits.appendChild(document.createElementNS(svg, "svg"));
      digit.setAttribute("viewBox", "0 0 14 20");
      return SEGMENTS.map((shape) => {
        const segment = digit.appendChild(document.createElementNS(svg, "path"));
        segment.setAttribute("d", shape);
        return segment;
      });
    });
    this.#keys = Array.from({ length: 16 }, (_, key) => {
      const button = keypad.appendChild(document.createElement("button"));
      button.textContent = key.toString(16);
      button.addEventListener("click", () => press(key));
      return button;
    });
  }

  /**
   * @param {number[]} digits The segments of the left digit and of the right.
   * @param {number | null} heldKey
   */
  show(digits, heldKey) {
    for (const [side, bits] of digits.entries()) {
      for (const [bit, segment] of this.#segments[side].entries()) {
        segment.classList.toggle("lit", Boolean((bits >> bit) & 1));
      }
    }
    for (const [key, button] of this.#keys.entries()) button.ariaPressed = String(key === heldKey);
  }
}
