"""From a request to its reply.

`answerer` checks who asks, and delivers. `resolver` decides which command is meant and runs it, with `own_words` for a
sentence and `follow_ups` for the app of a thread.
"""
