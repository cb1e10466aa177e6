import { expect, it } from "vitest";
import { emit, optimize } from "../optimizer.mjs";

it("writes a header", () => expect(emit("7")).toBe("STK7"));

it("accepts squares", () => {
  emit(optimize("7q"));
});
