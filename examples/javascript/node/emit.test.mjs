import assert from "node:assert/strict";
import { it } from "node:test";
import { emit, optimize } from "../optimizer.mjs";

it("writes a header", () => assert.equal(emit("7"), "STK7"));

it("accepts squares", () => {
  emit(optimize("7q"));
});
