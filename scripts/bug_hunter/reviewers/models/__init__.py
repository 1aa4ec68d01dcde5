"""Review by models. references/MODELS.md is its manual.

`panel` says who reviews, `plan` what each prompt covers, `prompts` what it says, and `replies`
what is taken from the answer. `review` asks the back ends; `prepared` leaves that to an agent.
"""
