# For Socket Mode. For HTTP, use slack-app-manifest-http.yaml.
display_information:
  name: argo-why
  description: Names the root cause of a stuck or failed Argo CD deploy
features:
  bot_user:
    display_name: argo-why
  slash_commands:
    - command: /argo
      description: Ask about an Argo CD app
      usage_hint: why APP | status | diff APP | history APP | fix APP | mute APP 2h | audit | help
oauth_config:
  scopes:
    bot:
      - commands
      - app_mentions:read
      - chat:write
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
      # Only with `answers.mention_authors: true`, to find a commit's author by e-mail. Uncomment both.
      # - users:read
      # - users:read.email
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
