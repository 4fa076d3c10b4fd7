"""What every Slack message is made of: blocks, escaped text, dates, buttons and menus."""
