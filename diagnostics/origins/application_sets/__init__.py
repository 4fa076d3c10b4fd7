"""Works out which Applications an ApplicationSet generates, and which key gives each setting its value."""
