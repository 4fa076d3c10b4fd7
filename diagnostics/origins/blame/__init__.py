"""Which of many commits brought a fault: what each one edited, what that suggests, and the search that tests it."""
