"""Parsers turn what a model wrote into moves. There is one for each dialect and computer tool.

Most are a table, `CALLS`, from an action's name to a function whose parameters are that action's
arguments. `gestures.call` validates a call against the function's signature. Where actions share a
function, `partial` binds their difference by position, so that a model cannot override it.
"""
