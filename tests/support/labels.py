"""Labels for replayed apps."""


def labelled(**labels):
    """An edit for `ReplayedFleet.set`."""
    return lambda body: body["application"]["metadata"].update(labels=labels)
