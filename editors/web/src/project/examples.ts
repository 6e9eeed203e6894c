import craps from "../../../../asm/craps.s";
import grid from "../../../../asm/grid.s";
import minesweeper from "../../../../asm/minesweeper.s";
import snake from "../../../../asm/snake.s";
import type { Project } from "./format";

function example(name: string, files: Record<string, string>): [string, Project] {
  return [
    name.toLowerCase(),
    { name, settings: {}, files: Object.entries(files).map(([file, text]) => [file, { text }]) },
  ];
}

/** By their ids. One is stored only once it has been changed, and deleting it brings the original back. */
export const EXAMPLES: ReadonlyMap<string, Project> = new Map([
  example("Craps", { "craps.s": craps }),
  example("Minesweeper", { "minesweeper.s": minesweeper, "grid.s": grid }),
  example("Snake", { "snake.s": snake }),
]);

export const NEW_PROGRAM = `        .data
hello:  .asciiz "Hello!\\n"

        .text
        .globl  main
main:   la      $a0, hello
        li      $v0, 4          # print a string
        syscall

        li      $v0, 10         # exit
        syscall
`;
