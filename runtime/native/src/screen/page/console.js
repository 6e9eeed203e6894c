// The program's output, with the commonest of a terminal's codes obeyed and the rest left out.

const LONGEST = 65536;
/** Nothing is dropped from under someone who has scrolled back, until there is this much. */
const LONGEST_WHILE_READ = 16 * LONGEST;
const COLOURS = ["#7f8490", "#ff6b6b", "#6bdb7b", "#f0d264", "#74a8ff", "#e08bf0", "#63d9e0", "#e6e6e6"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for.
const CODE = /(\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\0-\x08\x0b-\x1f\x7f])/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same.
const UNFINISHED_CODE = /\x1b\[?[ -?]{0,32}$/;

export class Console {
  #decoder = new TextDecoder();
  #held = "";
  #length = 0;
  #style = { color: "", background: "", fontWeight: "" };
  /** After a carriage return, the next text replaces the line. */
  #hasReturned = false;
  /** The last line, which can still change. */
  #line = document.createElement("span");
  #element;
  #scroller;

  /**
   * @param {HTMLElement} element
   * @param {HTMLElement} scroller The element that scrolls, if that is one around the other.
   */
  constructor(element, scroller = element) {
    this.#element = element;
    this.#scroller = scroller;
    this.#clear();
  }

  #clear() {
    this.#line.replaceChildren();
    this.#element.replaceChildren(this.#line);
    this.#length = 0;
  }

  /** @param {string} text */
  #add(text) {
    if (!text) return;
    const run = this.#line.appendChild(document.createElement("span"));
    Object.assign(run.style, this.#style);
    run.textContent = text;
  }

  /** @param {string} text */
  #print(text) {
    if (!text) return;
    if (this.#hasReturned && !text.startsWith("\n")) this.#line.replaceChildren();
    this.#hasReturned = false;
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0 || this.#line.textContent.length > LONGEST / 16) {
      this.#add(text.slice(0, end));
      this.#length += this.#line.textContent.length;
      this.#line.before(...this.#line.childNodes);
    }
    this.#add(text.slice(end));
  }

  /** @param {number[]} numbers */
  #setStyle(numbers) {
    for (const number of numbers) {
      // What follows these two is a colour's own numbers.
      if (number === 38 || number === 48) return;
      const family = Math.floor(number / 10);
      if (number === 0) this.#style = { color: "", background: "", fontWeight: "" };
      if (number === 1 || number === 22) this.#style.fontWeight = number === 1 ? "bold" : "";
      if (family === 3 || family === 9) this.#style.color = COLOURS[number % 10] ?? "";
      if (family === 4 || family === 10) this.#style.background = COLOURS[number % 10] ?? "";
    }
  }

  /** @param {string} code */
  #obey(code) {
    // A form feed clears MARS's console. A program that sends the cursor home is about to draw its screen again.
    if (["\f", "\x1bc", "\x1b[2J", "\x1b[H", "\x1b[1;1H"].includes(code)) this.#clear();
    if (code === "\x1b[2K") this.#line.replaceChildren();
    if (code === "\r") this.#hasReturned = true;
    if (code.endsWith("m")) this.#setStyle(code.slice(2, -1).split(";").map(Number));
    const last = this.#line.lastElementChild;
    if (code === "\b" && last) {
      last.textContent = [...last.textContent].slice(0, -1).join("");
      if (!last.textContent) last.remove();
    }
  }

  /** @param {number} most */
  #trim(most) {
    for (let first = this.#element.firstChild; first && first !== this.#line; first = this.#element.firstChild) {
      const length = first.textContent?.length ?? 0;
      if (this.#length - length < most) return;
      this.#length -= length;
      first.remove();
    }
  }

  /** @param {number[] | Uint8Array} bytes */
  write(bytes) {
    if (bytes.length === 0) return;
    const scroller = this.#scroller;
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
    const text = this.#held + this.#decoder.decode(Uint8Array.from(bytes), { stream: true });
    this.#held = text.match(UNFINISHED_CODE)?.[0] ?? "";
    const parts = text.slice(0, text.length - this.#held.length).split(CODE);
    for (const [position, part] of parts.entries()) {
      if (position % 2 === 0) this.#print(part);
      else this.#obey(part);
    }
    this.#trim(isAtEnd ? LONGEST : LONGEST_WHILE_READ);
    this.#element.hidden = false;
    if (isAtEnd) scroller.scrollTop = scroller.scrollHeight;
  }
}
