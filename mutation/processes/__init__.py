"""The `Executor` of real processes: starts them, holds them to their limits, and ends them."""
