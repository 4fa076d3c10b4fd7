"""A simulated node: the only part of the cluster that is not real. It runs no container.

It writes the pod status, events and logs that a kubelet would, from the pod's spec and from what
its image is declared to do.
"""
