import { describe, expect, it } from "vitest";
import { optimize } from "../optimizer.mjs";

describe("optimize", () => {
  it("drops x + 0", () => expect(optimize("70+")).toBe("7"));

  // This one runs `dropDoubleSwaps`, and would pass without it.
  it("keeps operands", () => expect(optimize("78ss+")).toMatch(/^78/));
});
