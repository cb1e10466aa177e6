export default {
  test: { include: ["vitest/*.test.mjs"], setupFiles: ["vitest/setup.mjs"] },
};
