import { afterEach, beforeEach } from "node:test";
import { endTest, startTest } from "../trace.mjs";

beforeEach((test) => startTest(test.fullName));
afterEach(() => endTest());
