"""Running a project's tests, and reading their results.

`checkout` makes a runnable copy of the project, `suites` runs chosen tests in it with one of the
`runners`, and `results` describes what they showed. `recording` adds what each test executed.
"""
