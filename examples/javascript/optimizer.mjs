// An optimizer for a stack machine. A program is a string, and each of its characters is an instruction:
//
//   0-9 push a digit    + add    * multiply    - negate    d duplicate    s swap    q square
import { runPass } from "./trace.mjs";

const REWRITES = {
  lowerSquares: ["q", "d*"],
  dropZeroAdds: ["0+", ""],
  dropDoubleSwaps: ["ss", ""],
  dropDoubleNegations: ["--", ""],
};

export function optimize(program) {
  for (const [name, [before, after]] of Object.entries(REWRITES)) {
    runPass(name, () => {
      const old = program;
      program = program.replaceAll(before, after);
      return program !== old;
    });
  }
  return program;
}

export function emit(program) {
  if (program.includes("q")) throw new Error("the machine cannot square");
  return `STK${program}`;
}
