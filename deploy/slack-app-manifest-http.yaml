# For HTTP. Put your own host into the three URLs.
display_information:
  name: argo-why
  description: Names the root cause of a stuck or failed Argo CD deploy
features:
  # So that people can write to the bot.
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: argo-why
  slash_commands:
    - command: /argo
      url: https://argo-why.example.com/slack/events
      description: Ask about an Argo CD app
      usage_hint: why APP | status | logs APP | events APP | diff APP | history APP | check APP REVISION | fix APP | mute APP 2h | help
oauth_config:
  scopes:
    bot:
      - commands
      - app_mentions:read
      - chat:write
      # To hear direct messages to the bot.
      - im:history
      # To tell whether a conversation is shared with another workspace, and to find a #channel by its name.
      - channels:read
      - groups:read
      - im:read
      - mpim:read
      # To check whether a post arrived after Slack returned an error. Without them a retry may post a duplicate.
      - channels:history
      - groups:history
      # For user groups in a team's `members` and `approvers`.
      - usergroups:read
      # To find people by e-mail: in a team's `members` and `approvers`, and with `answers.mention_authors: true`.
      # Uncomment both if you use either.
      # - users:read
      # - users:read.email
settings:
  socket_mode_enabled: false
  interactivity:
    is_enabled: true
    request_url: https://argo-why.example.com/slack/events
  event_subscriptions:
    request_url: https://argo-why.example.com/slack/events
    bot_events:
      - app_mention
      - message.im
