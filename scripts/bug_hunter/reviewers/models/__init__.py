"""Review by models. references/MODELS.md is its manual.

`panel` chooses the personas, `plan` splits the change, `prompts` writes the text, and `replies`
turns answers into findings. `review` asks the back ends; `prepared` leaves that to an agent.
`standing` keeps earlier findings for as long as the code in their `basis` is unchanged.
"""
