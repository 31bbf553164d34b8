"""The built-in graders. Each is a module whose `grade` is written as a user's grader is, and a
line in `tripos.schema.graders.BUILT_IN`. A module may also have the `check` of a `Grader`."""
