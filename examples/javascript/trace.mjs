// Lets passcov switch passes off, and see what they do in each test. Outside passcov, every pass runs and nothing is written.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

const env = process.env;

function trace(line) {
  if (env.PASSCOV_TRACE) appendFileSync(env.PASSCOV_TRACE, `${line}\n`);
}

// Runs a pass unless it is off. `changesIr` runs it, and says whether it changed anything.
export function runPass(name, changesIr) {
  trace("hello");
  if (env.PASSCOV_OFF?.split(",").includes(name)) return trace(`skipped ${name}`);
  trace(`called ${name}`);
  if (changesIr()) trace(`fired ${name}`);
}

// Says that a test starts. Workers run side by side, so each takes a trace file of its own, which its children inherit.
export function startTest(id) {
  if (env.PASSCOV_TRACE) env.PASSCOV_TRACE = env.WORKER_TRACE ??= `${env.PASSCOV_TRACE}.${randomUUID()}`;
  trace(`test ${id}`);
}

export function endTest() {
  trace("test");
}
