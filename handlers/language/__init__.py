"""Reads plain English by rule. It knows no command and no app: commands bring their cues, and apps their names.

`tokenizer` normalises a message, and `clauses` splits it. `cues` weighs the `phrases` that commands declare, and
`orders` is the far stricter test that a request to change something must pass.
"""
