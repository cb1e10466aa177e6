# passcov imports the compiler and runs its tests, so it comes from the project's own environment.
- id: passcov-gate
  name: passcov gate
  description: Fails if an optimization pass is no longer caught by a test.
  entry: passcov gate
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
