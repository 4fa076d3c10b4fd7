"""What every planned edit has: its branch, its changed lines and its checks."""
