import { afterEach, beforeEach, expect } from "vitest";
import { endTest, startTest } from "../trace.mjs";

beforeEach(({ task }) => startTest(`${task.file.name}::${expect.getState().currentTestName}`));
afterEach(() => endTest());
