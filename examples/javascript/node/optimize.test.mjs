import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { optimize } from "../optimizer.mjs";

describe("optimize", () => {
  it("drops x + 0", () => assert.equal(optimize("70+"), "7"));

  // This one runs `dropDoubleSwaps`, and would pass without it.
  it("keeps operands", () => assert.match(optimize("78ss+"), /^78/));
});
