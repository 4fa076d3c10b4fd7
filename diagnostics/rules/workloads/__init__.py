"""The Workloads family: faults of what runs or exposes the pods."""
