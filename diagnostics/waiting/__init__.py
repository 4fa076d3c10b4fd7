"""The judgement behind `wait`: whether one revision is live and healthy. It does no I/O."""
