"""Turns a sentence into a question.

`sentence` holds its words, and `interpreter` picks the command. `name_mentions` finds the apps in it, with `name_index`
and `name_words`, and `named_apps` picks the one that is meant.
"""
