"""The commands that people type in Slack.

`registry` lists them, and each is declared in the module that has its name. `parser` reads their exact forms.
`command` says what a command declares, and `app_command` is shared by those about one app.
"""
