import { afterEach, beforeEach } from "vitest";
import { endTest, startTest } from "../trace.mjs";

// The test's own `expect` knows its name, also among concurrent tests.
beforeEach(({ task, expect }) => startTest(`${task.file.name}::${expect.getState().currentTestName}`));
afterEach(() => endTest());
