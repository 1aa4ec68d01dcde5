"""Putting findings to a test. references/PROOFS.md is the manual.

A model writes a test (`prover`) in a copy of the project (`project`). We run it with and without
the change (`trial`), and decide what that shows (`judging`). `stored` keeps proofs for the next
review, and `outcomes` says what they do to a verdict.
"""
